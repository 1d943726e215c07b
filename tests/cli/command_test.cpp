#include "support/command.hpp"

#include "satlin/formats/text_file.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using nlohmann::json;

namespace {

const std::string beaver(five_state_beaver);
const std::string small_beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";

std::string saved(const ScratchDir& dir, const std::string& name, std::string_view text) {
    write_file(dir.path() / name, text);
    return dir.path() / name;
}

void require_refusal(const std::vector<std::string>& arguments, int status,
                     const std::string& cause) {
    const ProcessResult result = command(arguments);
    CAPTURE(arguments);
    CHECK_THAT(result.output, Catch::Contains(cause));
    CHECK(result.status == status);
}

}  // namespace

TEST_CASE("the command runs the five-state busy beaver to its end") {
    const json result = command_json({"run", beaver});
    CHECK(result["status"] == "halted");
    CHECK(result["ticks"] == 47'176'870);
    CHECK(result["steps"] == 47'176'870);
    CHECK(result["nonblank"] == 4098);
    CHECK(result["neurons"] <= 21);
}

TEST_CASE("every target gives the same result, and the same status when it is out of cells") {
    const json expected = command_json({"run", small_beaver, "--dump", "--on", "exact"});
    CHECK(expected["tape"] == "10111111111111");
    const json cramped = command_json({"run", small_beaver, "--dump", "--cells", "7"}, 3);
    CHECK(cramped["status"] == "out-of-space");
    CHECK(command_json({"run", small_beaver, "--dump"}) == expected);
    CHECK(command_json({"run", small_beaver, "--dump", "--ticks", "500", "--on", "verilator"}) ==
          expected);
    CHECK(command_json({"run", small_beaver, "--dump", "--ticks", "500", "--cells", "7", "--on",
                        "verilator"},
                       3) == cramped);
    CHECK(command_json({"run", small_beaver, "--cosim", "--on", "systemc"})["agrees"] == true);
}

TEST_CASE("a compiled file runs as its machine did, in both formats") {
    const ScratchDir dir;
    const json direct =
        command_json({"run", small_beaver, "--input", "101", "--ticks", "9", "--dump"});
    CHECK(direct["status"] == "running");
    for (const std::string file : {dir.path() / "a.net", dir.path() / "a.json"}) {
        CHECK(command_json({"compile", small_beaver, "--input", "101", "-o", file})["neurons"] ==
              direct["neurons"]);
        CHECK(command_json({"run", file, "--ticks", "9", "--dump"})["values"] == direct["values"]);
    }
}

TEST_CASE("analyze gives widths for the cells or ticks asked") {
    const auto widest = [](const json& result) {
        int most = 0;
        for (const json& neuron : result["neurons"])
            most = std::max<int>(most, neuron["fraction_bits"]);
        return most;
    };
    const json result = command_json({"analyze", beaver, "--cells", "100"});
    CHECK(result["exact"] == true);
    CHECK(result["error_bound"] == 0);
    CHECK(widest(result) == 200);
    CHECK(widest(command_json(
              {"analyze", source_dir() / "examples/stack_top.net", "--ticks", "10"})) == 20);
}

TEST_CASE("analyze shows the error found beside the bound, and run replays it") {
    const ScratchDir dir;
    const std::string net =
        saved(dir, "leak.net", "satlin 1\ninput u\nx' = sat(0.9*x + u/10)\noutput x\n");
    const std::string worst = dir.path() / "worst.csv";
    const json result = command_json(
        {"analyze", net, "--error", "0.01", "--input-bits", "8", "--worst-input", worst});
    const double found = result["error_found"];
    CHECK(found <= result["error_bound"]);
    CHECK(2 * found > result["error_bound"]);
    const auto replay = [&](const std::string& target) {
        const json run =
            command_json({"run", net, "--error", "0.01", "--input-bits", "8", "--dump", "--signal",
                          worst, "-o", dir.path() / "out.csv", "--on", target});
        return Rational(run["values"]["x"].get<std::string>());
    };
    CHECK(Rational(abs(replay("host") - replay("exact"))).get_d() == found);

    require_refusal({"analyze", beaver, "--worst-input", worst}, 2, "a design that rounds");
    const std::string wild =
        saved(dir, "wild.net", "satlin 1\ninput u\nx' = sat(3*x + u/3 - 0.2)\noutput x\n");
    require_refusal({"analyze", wild, "--error", "0.01"}, 1, "ticks can be met");
}

TEST_CASE("the worst input of a model is a whole sequence, and its error is in the result") {
    const ScratchDir dir;
    const std::string model = source_dir() / "examples/pytorch/digits.onnx";
    const std::string worst = dir.path() / "worst.csv";
    const json result = command_json(
        {"analyze", model, "--input-bits", "4", "--error", "0.01", "--worst-input", worst});
    CHECK(result["error_found_at_tick"] == 8);
    CHECK(command_json({"run", model, "--input-bits", "4", "--error", "0.01", "--signal", worst,
                        "-o", dir.path() / "out.csv"})["ticks"] == 8);
}

TEST_CASE("a range for each input leaves the same room for 16-bit outputs as one for all") {
    const ScratchDir dir;
    const std::string mix =
        saved(dir, "mix.ss", "A = [0.5]\nB = [0.1 0.2]\nC = [1]\nD = [0.3 0.1]");
    const auto bound = [&](const std::string& range) {
        return command_json({"analyze", mix, "--input-range=" + range, "--input-bits", "0",
                             "--error", "0.75"})["error_bound"];
    };
    CHECK(bound("-32768:32767") > 0.5);
    CHECK(bound("-32768:32767,-32768:32767") == bound("-32768:32767"));
}

TEST_CASE("a net that is not exact in binary is never rounded silently") {
    const ScratchDir dir;
    const std::string net = saved(dir, "third.net", "satlin 1\nx' = sat(x/3 + 1/3)\noutput x\n");
    CHECK(command_json({"run", net, "--ticks", "3", "--dump"})["values"]["x"] == "13/27");
    const json rounded = command_json({"run", net, "--ticks", "3", "--error", "0.01"});
    CHECK(rounded["exact"] == false);
    CHECK(rounded["error_bound"] <= 0.01);
    CHECK(command_json({"emit", net, "--to", "c", "-o", dir.path()})["error_bound"] > 0);
}

TEST_CASE("a signal is run a row a tick, with a reset for each sequence") {
    const ScratchDir dir;
    const std::string net =
        saved(dir, "mean.net", "satlin 1\ninput u:2\nx' = sat(x/2 + u/2)\noutput x\n");
    const std::string signal = saved(dir, "in.csv", "sequence,u\na,1\na,0.5\nb,0.3\n");
    const std::string output = dir.path() / "out.csv";
    const json result = command_json({"run", net, "--signal", signal, "-o", output});
    CHECK(result["ticks"] == 3);
    CHECK(result["rounded_samples"] == 1);
    CHECK(read_text_file(output) == "sequence,x\na,0.5\na,0.5\nb,0.125\n");

    require_refusal({"run", net, "--signal", signal, "-o", signal}, 2, "would replace");
    require_refusal({"run", net, "--ticks", "1", "--vcd", net}, 2, "would replace the file of SRC");
    require_refusal({"run", net, "--signal", signal, "-o", "x", "--vcd", "./x"}, 2,
                    "would replace");
    std::filesystem::remove(output);
    require_refusal({"run", net, "--signal", signal, "-o", output, "--input-range", "0.4:1"}, 2,
                    "in.csv:4: input 'u' is 0.3");
    CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 2);
}

TEST_CASE("an interrupted run leaves no file behind") {
    const ScratchDir dir;
    const ProcessResult result = run_process(
        {"timeout", "coreutils"}, {"--signal=TERM", "0.5", satlin_tool().program, "run",
                                   "1RB1LA_0LA0RB", "--vcd", dir.path() / "endless.vcd"});
    CHECK(result.status == 124);
    CHECK(std::filesystem::is_empty(dir.path()));
}

TEST_CASE("emit writes the files that it lists") {
    const ScratchDir dir;
    for (const std::string language : {"verilog", "c"}) {
        const json files =
            command_json({"emit", beaver, "--to", language, "-o", dir.path() / language})["files"];
        CHECK(files.size() > 1);
        for (const json& file : files)
            CHECK(std::filesystem::file_size(file.get<std::string>()) > 0);
    }
}

TEST_CASE("emit folds an array, and fits a second net to its shape") {
    const ScratchDir dir;
    const auto emit = [&](const std::string& machine, const std::string& folder,
                          const std::string& option, const std::string& value) {
        return std::vector<std::string>{"emit",   machine, "--to", "verilog",
                                        "--name", "net",   "-o",   dir.path() / folder,
                                        option,   value};
    };
    const auto text = [&](const std::string& name) { return read_text_file(dir.path() / name); };
    const std::string shape = dir.path() / "five" / "net_shape.json";
    const json five = command_json(emit(beaver, "five", "--lanes", "2"));
    const json two = command_json(emit("1RB1LB_1LA1RZ", "two", "--shape", shape));
    CHECK(two["clocks_per_tick"] < five["clocks_per_tick"]);
    CHECK(text("two/net_shape.json") == text("five/net_shape.json"));
    CHECK(text("two/net.weights") != text("five/net.weights"));

    require_refusal(emit("1RB0LD_1RC0RF_1LC1LA_0LE1RZ_1LF0RB_0RC0RE", "six", "--shape", shape), 3,
                    "and the array has");
    require_refusal(emit(beaver, "bad", "--shape",
                         saved(dir, "a.json", "{\"satlin_shape\": 2,\n\"lanes\": -1}")),
                    2, "a.json:2:");
    require_refusal(emit(beaver, "bad", "--lanes", "0"), 2, "1 to 256 lanes");
    require_refusal({"run", beaver, "--lanes", "2"}, 2, "--lanes is for");
}

TEST_CASE("bad input and usage get their place, their cause and status 2") {
    const ScratchDir dir;
    require_refusal({"run", "1RB1LB_1XA1RZ"}, 2, ":1:9: ");
    require_refusal({"run", saved(dir, "bad.net", "satlin 1\n\nx' = sat(y)\n")}, 2,
                    "bad.net:3:10: ");
    require_refusal({"run", saved(dir, "bad.json", "{\"satlin\": 1,\n\"neurons\": [}")}, 2,
                    "bad.json:2");
    require_refusal({"run", dir.path() / "absent.net"}, 2, "absent.net");
    require_refusal({"run", beaver, "--ticks", "-1"}, 2, "--ticks");
    require_refusal({"run", beaver, "--on", "paper"}, 2, "'paper' is not one of");
    require_refusal({"emit", beaver, "-o", dir.path()}, 2, "--to is required");
    require_refusal({"analyze", beaver, "--cells", "1e12"}, 3, "at most");
    require_refusal({}, 2, "Usage");
}
