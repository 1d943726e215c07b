#include "ir/nodes.hpp"
#include "model/model_checks.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

namespace satlin {
namespace {

using ExactRows = std::vector<std::vector<Rational>>;

ExactRows read_columns(const std::filesystem::path& path, const std::vector<std::string>& names) {
    SignalReader reader(path, names);
    ExactRows rows;
    for (SignalRow row; reader.next(row);) rows.push_back(row.values);
    return rows;
}

TEST_CASE("calibrate: the net flags the rows from a saturation to the end of its sequence") {
    const ScratchDir scratch;
    const std::string model = scratch.path() / "f.sos", data = scratch.path() / "data.csv",
                      in = scratch.path() / "in.csv", out = scratch.path() / "out.csv";
    write_file(model, "0.9,0,0,1,-0.5,0\n");
    write_file(data, "x\n0.0625\n-0.125\n0.125\n");
    const auto run = [&](const std::string& signal, int status) {
        return testing::command_json({"run", model, "--calibrate", data, "--error", "0.001",
                                      "--signal", signal, "-o", out, "--cosim"},
                                     status);
    };
    const auto report = run(data, 0);
    CHECK(report["saturated_rows"] == 0);
    CHECK(report["calibration_rows"] == 3);
    CHECK(report["error_on_data"] <= 0.001);
    CHECK(report.dump().find("prove") == std::string::npos);
    CHECK(!report.contains("error_bound"));
    CHECK(abs(read_columns(out, {"y"}).at(2)[0] - ratio(703125, 10000000)) <= ratio(1, 1000));

    for (const std::string peak : {"1", "-1"}) {
        write_file(in, "sequence,x\n0,0\n0," + peak + "\n0,0\n0,0\n1,0.0625\n");
        CHECK(run(in, 1)["saturated_rows"] == 3);
        CHECK(read_columns(out, {"saturated"}) == ExactRows{{0}, {1}, {1}, {1}, {0}});
    }

    const auto refusal = [&](const std::string& command, const std::string& source) {
        return testing::command({command, source, "--calibrate", data}).status;
    };
    CHECK(testing::command_json({"check", model, "--calibrate", data}, 3)["verdict"] == "tested");
    CHECK(refusal("analyze", "1RB1LB_1LA1RZ") == 2);
    write_file(data, "x\n");
    CHECK(refusal("analyze", model) == 2);
    write_file(data, "x\n2\n");
    CHECK(testing::command({"analyze", model, "--calibrate", data, "--input-range=-1:1"}).status ==
          2);
}

TEST_CASE("calibrate: ranges come from the data, and the error is measured on held-out sequences") {
    const ScratchDir scratch;
    const std::string model = scratch.path() / "f.sos", data = scratch.path() / "data.csv";
    write_file(model, "900,0,0,1,-0.5,0\n");
    std::mt19937 random(1);
    std::string text = "sequence,x\n";
    for (int row = 0; row < 400; ++row)
        text += fmt::format("{},{}e-7\n", row / 10, random() % 1000);
    write_file(data, text);
    const auto report =
        testing::command_json({"analyze", model, "--calibrate", data, "--error", "0.001"});
    CHECK(report["guarantee"] == "tested");
    CHECK(report["input_scaling"][0]["scale"] < 0.001);
    CHECK(report["held_out"]["sequences"] == 10);
    CHECK(report["held_out"]["rows"] == 100);
    CHECK(report["held_out"]["error"] > 0);
    CHECK(report["held_out"]["error"] <= report["error_on_data"]);
    CHECK(report["error_on_data"] <= 0.001);
    CHECK(report["held_out"]["coverage"] == Approx(std::pow(0.025, 0.1)));
    // The search keeps to the inputs' grid, and the data does not.
    CHECK(report["error_found"] >= report["error_on_data"].get<double>() / 2);
}

TEST_CASE("a calibrated guarantee states an error that only a search finds") {
    const ScratchDir scratch;
    const std::string model = scratch.path() / "leak.sos", data = scratch.path() / "data.csv",
                      worst = scratch.path() / "worst.csv", output = scratch.path() / "out.csv";
    write_file(model, "1,0,0,1,-0.9,0\n");
    std::string alternating = "x\n";
    for (int row = 0; row < 400; ++row) alternating += row % 2 == 0 ? "1\n" : "-1\n";
    write_file(data, alternating);
    const auto command = [&](std::vector<std::string> words, int status = 0) {
        words.insert(words.end(), {model, "--calibrate", data, "--error", "0.01"});
        return testing::command_json(words, status);
    };
    const auto analysed = command({"analyze", "--worst-input", worst});
    CHECK(analysed["error_found"] > 0.1);
    CHECK_THAT(analysed["evidence"],
               Catch::Contains("which is above the 0.01 asked for and is flagged as saturated"));
    CHECK(command({"run", "--signal", worst, "-o", output}, 1)["saturated_rows"] > 0);
    CHECK(command({"emit", "--to", "c", "-o", scratch.path()})["evidence"] == analysed["evidence"]);
    CHECK_THAT(read_bytes(scratch.path() / "leak_model.h"),
               Catch::Contains("the model's 1, and then the flag `saturated`"));
}

TEST_CASE("the length that a refusal advises can be proved") {
    const std::string model = testing::source_dir() / "tests/model/data/tanh16.onnx";
    const auto refusal =
        testing::command_json({"analyze", model, "--error", "0.01", "--ticks", "200"}, 1);
    const std::string ticks = refusal["advice"]["ticks"];
    const auto proved =
        testing::command_json({"analyze", model, "--error", "0.01", "--ticks", ticks});
    CHECK(std::stoi(ticks) > 10);
    CHECK(proved["guarantee"] == "proved");
    CHECK(proved["widest_fraction_bits"] == Approx(30).margin(4));
}

/// The bits of the widest weight, sign included, with each form's on a grid of its own.
Bits widest_weight(const Net& net) {
    Bits widest = 0;
    for (std::size_t node = 0; node < computed_nodes(net); ++node) {
        Bits places = 0;
        for (const Term& term : form_of(net, node).terms)
            places = std::max(places, fraction_bits(term.weight));
        for (const Term& term : form_of(net, node).terms)
            widest = std::max(widest, 1 + bit_length(floor(scaled(abs(term.weight), places))));
    }
    return widest;
}

TEST_CASE("calibrate: another length is advised only if the model can take one") {
    const ScratchDir scratch;
    write_file(scratch.path() / "f.fir", "0.5\n0.25\n");
    write_file(scratch.path() / "data.csv", "x\n0\n1\n0\n");
    Model model = load_model(scratch.path() / "f.fir");
    model.steps = 2;
    model.needs_all_steps = GENERATE(false, true);
    SignalReader data(scratch.path() / "data.csv", model.inputs, Columns::by_name_or_order);
    CHECK_THROWS_WITH(calibrate(model, data, {}),
                      Catch::EndsWith(model.needs_all_steps ? "separates them" : "other lengths"));
}

TEST_CASE("calibrate: with 16 bits the digits RNN makes PyTorch's decisions on unseen digits") {
    if (!testing::have_shared()) return;
    const std::filesystem::path folder = testing::shared_dir() / "models";
    const Model model = load_model(folder / "digits_rnn32.onnx");
    const std::string text = read_text_file(folder / "digits_test.csv");
    const std::size_t cut = text.find("\n250,") + 1;
    const std::array halves{text.substr(0, cut),
                            text.substr(0, text.find('\n') + 1) + text.substr(cut)};
    const model_tests::Signals wanted =
        model_tests::parse_rows(read_text_file(folder / "digits_rnn32_scores.csv"));
    const auto decision = [](const model_tests::Values& row) {
        return std::max_element(row.begin(), row.begin() + 10) - row.begin();
    };
    const ScratchDir scratch;
    int same = 0;
    for (const std::size_t half : {0, 1}) {
        write_file(scratch.path() / "data.csv", halves[1 - half]);
        write_file(scratch.path() / "in.csv", halves[half]);
        SignalReader data(scratch.path() / "data.csv", model.inputs, Columns::by_name_or_order);
        const Calibration found = calibrate(model, data, {.input_bits = 4, .error = ratio(1, 20)});
        CHECK(std::ranges::max(found.plan.neurons, {}, &NeuronPlan::bits).bits() <= 16);
        CHECK(widest_weight(found.plan.net) <= 16);
        HostEngine host(found.plan);
        const model_tests::Signals scores =
            model_tests::run_file(host, found.made, scratch.path() / "in.csv");
        REQUIRE(scores.size() == 250);
        for (std::size_t i = 0; i < scores.size(); ++i)
            same += decision(scores[i]) == decision(wanted.at(250 * half + i));
    }
    CHECK(same >= 498);
}

}  // namespace
}  // namespace satlin
