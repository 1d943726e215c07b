#include "satlin/formats/signal_csv.hpp"
#include "satlin/support/files.hpp"
#include "satlin/support/scratch_dir.hpp"
#include "support/command.hpp"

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
    CHECK(refusal("check", model) == 2);
    CHECK(refusal("analyze", "1RB1LB_1LA1RZ") == 2);
    for (const char* text : {"x\n", "x\n2\n"}) {
        write_file(data, text);
        CHECK(refusal("analyze", model) == 2);
    }
}

TEST_CASE("calibrate: the digits RNN makes PyTorch's decisions with 16 bits") {
    if (!testing::have_shared()) return;
    const std::filesystem::path folder = testing::shared_dir() / "models";
    const std::string model = folder / "digits_rnn32.onnx", data = folder / "digits_test.csv";
    const auto widths =
        testing::command_json({"analyze", model, "--calibrate", data, "--error", "0.05"});
    CHECK(widths["widths"] == "tested on the calibration data only");
    for (const auto& neuron : widths["neurons"]) CHECK(neuron["bits"] <= 16);

    const ScratchDir scratch;
    const std::string out = scratch.path() / "out.csv";
    testing::command_json(
        {"run", model, "--calibrate", data, "--error", "0.05", "--signal", data, "-o", out});
    std::vector<std::string> ours, theirs;
    for (int i = 0; i < 10; ++i) {
        ours.push_back(widths["output_scaling"][i]["name"]);
        theirs.push_back("s" + std::to_string(i));
    }
    const ExactRows found = read_columns(out, ours);
    const ExactRows wanted = read_columns(folder / "digits_rnn32_scores.csv", theirs);
    REQUIRE(found.size() == 500);
    const auto decision = [](const auto& row) {
        return std::max_element(row.begin(), row.end()) - row.begin();
    };
    int same = 0;
    for (std::size_t i = 0; i < found.size(); ++i)
        same += decision(found[i]) == decision(wanted.at(i));
    CHECK(same >= 498);
}

}  // namespace
}  // namespace satlin
