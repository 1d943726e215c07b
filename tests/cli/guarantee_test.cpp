// One guarantee, whichever way it is asked for.

#include <sstream>

#include "satlin/engine/host.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/satlin.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin {
namespace {

using testing::command_json;
using Strings = std::vector<std::string>;

struct Example {
    std::string file;
    Strings options;
    /// For an example that takes no word.
    std::string signal;
};

/// The guarantee, the input and the result are compared for each of these.
const std::vector<Example> examples{
    {"adder.yaml", {"--input", "11+1"}},
    {"brackets.jff"},
    {"busy_beaver_4.bb"},
    {"cmake/delay.net", {}, "x\n1\n0\n1\n"},
    {"count_ones.stack"},
    {"even_ones.txt"},
    {"filter.net", {"--error", "0.001"}, "x\n1\n0\n1\n"},
    {"higher_order/far_bit.net", {"--ticks", "7"}},
    {"higher_order/gain.net", {"--error", "0.001", "--ticks", "6"}, "u\n1\n0.5\n"},
    {"higher_order/logistic.net", {"--error", "0.001", "--ticks", "6"}},
    {"lowpass.sos", {"--error", "0.001"}, "x\n0.1\n-0.3\n1\n"},
    {"negate.yaml"},
    {"pytorch/digits.onnx", {"--input-bits", "4", "--error", "0.01"}, "pytorch/digits_test.csv"},
    {"real/one_time_pad.stack"},
    {"real/palindromes.words", {"--digits", "15"}, "D,V\n1,1\n1,1\n0,0\n"},
    {"real/password.stack"},
    {"real/prime_length.stack"},
    {"real/retrieval.net", {"--ticks", "10"}},
    {"real/tent.net", {"--ticks", "8"}},
    {"resonator.ss", {"--error", "0.01", "--input-bits", "8"}, "u\n0.5\n-0.25\n1\n"},
    {"space/anbn.stack"},
    {"space/palindrome.stack"},
    {"space/power_of_two.stack"},
    {"stack_top.net", {"--ticks", "8"}, "stack_top.csv"},
    {"stack_top_edited.net", {"--ticks", "8"}, "stack_top.csv"},
    {"systemc/stack.net", {"--ticks", "8"}, "stack_top.csv"},
    {"timer.json", {"--ticks", "20"}},
    {"universal/minsky.net", {"--ticks", "20"}},
    {"universal/walker.net", {"--ticks", "20"}},
    {"vector/add.vec"},
    {"vector/count_models.vec"},
    {"vector/thue_morse.vec"}};

nlohmann::json any_status_json(Strings arguments) {
    arguments.emplace_back("--json");
    const ProcessResult result = testing::command(arguments);
    CAPTURE(arguments, result.output);
    // A check that is cut short or only tests has status 3.
    REQUIRE((result.status == 0 || (result.status == 3 && arguments[0] == "check")));
    return nlohmann::json::parse(result.output.substr(result.output.find("{\"")));
}

/// The comment that opens a file, as one line.
std::string opening_comment(const std::string& file) {
    std::istringstream words(read_text_file(file).substr(0, 2000));
    std::string text;
    for (std::string word; words >> word;) text += word == "//" ? "" : word + " ";
    return text;
}

TEST_CASE("every command, the page and the emitted files give an example one guarantee") {
    const Example example = GENERATE(from_range(examples));
    CAPTURE(example.file);
    const std::filesystem::path folder = testing::source_dir() / "examples";
    const ScratchDir scratch;
    const auto ask = [&](Strings arguments) {
        arguments.insert(arguments.begin() + 1, folder / example.file);
        arguments.insert(arguments.end(), example.options.begin(), example.options.end());
        return any_status_json(arguments);
    };
    const std::string page = scratch.path() / "page.html";
    Strings run{"run"}, report{"report", "-o", page, "--time-limit", "0.5", "--board", "icestick"};
    if (!example.signal.empty()) {
        std::string signal = folder / example.signal;
        if (!example.signal.ends_with(".csv"))
            write_file(signal = scratch.path() / "in.csv", example.signal);
        run.insert(run.end(), {"--signal", signal, "-o", scratch.path() / "out.csv"});
        report.insert(report.end(), {"--signal", signal});
    }
    const auto analysed = ask({"analyze"});
    const auto ran = ask(run);
    const auto c = ask({"emit", "--to", "c", "-o", scratch.path() / "c"});
    const auto rtl = ask({"emit", "--to", "verilog", "-o", scratch.path() / "rtl"});
    const auto reported = ask(report);
    const std::string html = read_text_file(page);
    const std::size_t start = html.find('>', html.find("id=\"data\"")) + 1;
    const auto facts =
        nlohmann::json::parse(html.substr(start, html.find("</script>", start) - start))["facts"];

    for (const auto& other : {c, rtl, reported, facts, ask({"check", "--time-limit", "0.05"})}) {
        for (const char* key : {"guarantee", "error_bound", "conditions", "evidence"})
            CHECK(other.at(key) == analysed.at(key));
    }
    if (analysed.contains("input_scaling")) {
        const auto built = ask({"build", "--board", "microbit", "-o", scratch.path() / "image"});
        CHECK(built.at("error_bound") == analysed["error_bound"]);
    }
    CHECK(ran.at("guarantee") == analysed["guarantee"]);
    // This one's digits are counted for the run alone, in which its inputs stay at 0.
    if (example.file != "real/retrieval.net")
        CHECK(ran.at("error_bound") == analysed["error_bound"]);
    for (const auto& emitted : {c, rtl})
        CHECK_THAT(opening_comment(emitted["files"][0]), Catch::Contains(facts["promise"]));
    if (facts["outOfTime"] == false) {
        CHECK(facts["length"] == ran["ticks"]);
        if (facts["canHalt"] == true) CHECK(facts["status"] == ran["status"]);
    }
}

TEST_CASE("a net whose exact values grow gets a design that lasts, or advice that works") {
    const ScratchDir scratch;
    const std::string net = scratch.path() / "a.net";
    Strings emit{"emit", net, "--to", "c", "-o", scratch.path()};
    write_file(net, "satlin 1\ninput u:8\ny' = sat(y/2 + u/2)\noutput y\n");
    const auto lasting = command_json(emit);
    CHECK(lasting["guarantee"] == "proved");
    CHECK(lasting["error_bound"] <= 1.0 / 65536);
    CHECK(lasting["conditions"] == nlohmann::json{{"input_range", "0:1"}});
    CHECK(command_json({"analyze", net})["widest_fraction_bits"] <= 18);
    CHECK(command_json({"check", net, "--bits", "16", "--error", "0.001"})["error_bound"] ==
          Approx(0.001));
    // Truncating to 8 bits loses up to 1/256 in a tick, and half as much in each one before.
    CHECK(command_json({"check", net, "--bits", "8", "--error", "0.008"})["verdict"] == "proved");
    CHECK(command_json({"check", net, "--bits", "8", "--error", "0.002"}, 1)["verdict"] ==
          "refuted");

    write_file(net, "satlin 1\ninput u:8\ny' = sat(3*y/2 + u/2 - 1/4)\noutput y\n");
    const auto refused = command_json(emit, 1);
    emit.insert(emit.end(), {"--cells", refused["advice"]["cells"]});
    CHECK(command_json(emit)["conditions"]["ticks"] == default_cells);
}

TEST_CASE("a guarantee promises no more ticks than fit") {
    const ScratchDir scratch;
    const std::string net = testing::source_dir() / "examples/higher_order/logistic.net";
    CHECK_THAT(testing::command({"analyze", net}).output, Catch::Contains("after 7 ticks"));

    Strings emit{"emit", net, "--to", "c", "-o", scratch.path(), "--ticks", "50"};
    const auto rounded = command_json(emit);
    CHECK(rounded["guarantee"] == "proved");
    CHECK(rounded["conditions"] == nlohmann::json{{"ticks", 50}});

    emit.insert(emit.end(), {"--error", "0"});
    const auto refused = command_json(emit, 1);
    CHECK(refused["advice"].contains("error"));
    emit.insert(emit.end(), {"--cells", refused["advice"]["cells"]});
    CHECK(command_json(emit)["conditions"] == nlohmann::json{{"ticks", 7}, {"cells", 256}});
    CHECK(command_json({"run", net, "--cells", "256"}, 3)["ticks"] == 7);
}

TEST_CASE("a source with no bound for ever is advised to take a horizon") {
    const ScratchDir scratch;
    const std::string integrator = scratch.path() / "sum.sos";
    const std::string tent = testing::source_dir() / "examples/real/tent.net";
    write_file(integrator, "1 0 0 1 -1 0\n");
    for (const std::string& source : {integrator, tent}) {
        Strings emit{"emit", source, "--to", "c", "-o", scratch.path()};
        CHECK(command_json(emit, 1)["advice"] == nlohmann::json{{"ticks", nullptr}});
        emit.insert(emit.end(), {"--ticks", "20"});
        CHECK(command_json(emit)["error_bound"] <= 1.0 / 65536);
    }
}

TEST_CASE("a design with real weights refuses the tick past its digits") {
    for (const char* name : {"tent.net", "retrieval.net"}) {
        Compilation real(testing::source_dir() / "examples/real" / name, {.ticks = 20});
        HostEngine engine(*real.datapath().plan);
        CHECK(engine.run(200) == Status::past_horizon);
        CHECK(engine.ticks() == 20);
        const ScratchDir scratch;
        const std::string source =
            real.emit({.to = "c", .output = scratch.path()}).fields["files"][1];
        CHECK_THAT(read_text_file(source), Catch::Contains("SATLIN_PAST_HORIZON"));
    }
}

TEST_CASE("a run's bound covers its samples, and grows if they are off a declared grid") {
    const ScratchDir scratch;
    const std::string filter = scratch.path() / "leak.ss";
    const std::string signal = scratch.path() / "in.csv";
    const std::string output = scratch.path() / "out.csv";
    write_file(filter, "A\n0.99\nB\n1\nC\n1\nD\n0\n");
    std::string rows = "u\n";
    for (int row = 0; row < 3000; ++row) rows += "0.1\n";
    write_file(signal, rows);
    for (const Strings& grid : {Strings{}, Strings{"--input-bits", "8"}}) {
        Strings run{"run", filter, "--signal", signal, "-o", output, "--error", "0.001"};
        run.insert(run.end(), grid.begin(), grid.end());
        const double bound = command_json(run)["error_bound"];
        const std::string text = read_text_file(output);
        const double last = std::stod(text.substr(text.rfind('\n', text.size() - 2)));
        CHECK(std::abs(last - 10) <= bound);
        CHECK(bound <= (grid.empty() ? 0.001 : 0.2));
    }
}

TEST_CASE("a model has a guarantee with no plan too, and equals the net that it is saved as") {
    const ScratchDir scratch;
    const std::string examples_folder = testing::source_dir() / "examples/";
    const std::string net = scratch.path() / "a.net";
    const std::string digits = examples_folder + "pytorch/digits.onnx";
    command_json({"compile", digits, "--input-bits", "4", "-o", net});
    CHECK(command_json({"check", digits, net, "--input-bits", "4"})["verdict"] == "proved");

    const std::string filter = examples_folder + "lowpass.sos";
    const std::string signal = examples_folder + "square_wave.csv";
    const auto bound = [&](const std::string& option, const std::string& value) -> double {
        return command_json({"run", filter, "--signal", signal, "-o", scratch.path() / "out.csv",
                             option, value})["error_bound"];
    };
    CHECK(bound("--on", "exact") < bound("--on", "host"));
    CHECK(bound("--bits", "8") > 1);
}

TEST_CASE("each input may have its own range") {
    const ScratchDir scratch;
    const std::string net = scratch.path() / "a.net";
    const std::string signal = scratch.path() / "in.csv";
    write_file(net, "satlin 1\ninput a:2 b:2\ny' = sat(a + b)\noutput y\n");
    write_file(signal, "a,b\n0.25,0.5\n0.5,0.5\n");
    const auto narrow = command_json({"analyze", net, "--input-range", "0:1/4,0:1/2"});
    CHECK(narrow["conditions"]["input_range"] == "0:0.25,0:0.5");
    CHECK(narrow["neurons"][0]["saturates"] == false);
    const ProcessResult outside = testing::command(
        {"run", net, "--input-range", "0:1/4,0:1/2", "--signal", signal, "-o", "/dev/null"});
    CHECK_THAT(outside.output, Catch::Contains("in.csv:3: input 'a'"));
    CHECK(testing::command({"analyze", net, "--input-range", "0:1,0:1,0:1"}).status == 2);
}

TEST_CASE("a Compilation tells its context, names no flag, and can be cancelled") {
    const std::string source = testing::source_dir() / "examples/filter.net";
    Strings notes;
    Compilation filter(source, {}, {[&](const std::string& text) { notes.push_back(text); }});
    const Guarantee guarantee = filter.guarantee();
    CHECK(guarantee.kind == Guarantee::Kind::proved);
    CHECK(filter.analyze().fields["error_bound"] == rounded_up(guarantee.bound.value_or(0)));
    REQUIRE(notes.size() == 1);
    CHECK_THAT(notes[0], Catch::Contains("`error=2^-16`"));

    const Result failure = describe(UnmetError("give `ticks=9`, or more `cells`"));
    CHECK(failure.fields["code"] == "unmet");
    CHECK(failure.fields["advice"] == Json{{"ticks", "9"}, {"cells", nullptr}});

    std::stop_source stop;
    const auto stop_in_time = [&](const Progress& progress) {
        if (progress.what == "ticks") stop.request_stop();
    };
    Compilation endless("1RB1LA_0LA0RB", {},
                        {.on_progress = stop_in_time, .stop = stop.get_token()});
    CHECK_THROWS_AS(endless.run(), Cancelled);
    CHECK_THROWS_AS(endless.check(), Cancelled);
}

}  // namespace
}  // namespace satlin
