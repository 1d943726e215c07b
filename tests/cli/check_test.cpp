#include <random>

#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/net/step.hpp"
#include "support/command.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string champion(five_state_beaver);

std::string example(const std::string& name) {
    return source_dir() / "examples" / name;
}

/// The value of the counterexample's neuron after one of its replay commands, typed into a shell.
json replayed(const json& found, const std::string& which) {
    const std::string script =
        R"(satlin() { "$0" "$@" --json 2>/dev/null; }; )" + found[which].get<std::string>();
    const ProcessResult result = run_process({"sh", "dash"}, {"-c", script, satlin_tool().program});
    CAPTURE(script, result.output);
    REQUIRE(result.status == 0);
    const json run = json::parse(result.output);
    CHECK(run["ticks"] == found["tick"]);
    return run["values"][found["neuron"].get<std::string>()];
}

json require_replayed(const std::vector<std::string>& arguments) {
    json result = command_json(arguments, 1);
    CAPTURE(arguments, result);
    REQUIRE(result["verdict"] == "refuted");
    const json& found = result["counterexample"];
    CHECK(found.contains("input"));
    CHECK(replayed(found, "replay") == found["actual"]);
    CHECK(replayed(found, "replay_reference") == found["expected"]);
    return result;
}

void replace_in(const std::filesystem::path& file, const std::string& text,
                const std::string& replacement) {
    std::string all = read_text_file(file);
    REQUIRE_THAT(all, Contains(text));
    write_file(file, all.replace(all.find(text), text.size(), replacement));
}

}  // namespace

TEST_CASE("check shows each link, and its verdict is the weakest") {
    const json proved = command_json({"check", champion});
    CHECK(proved["verdict"] == "proved");
    CHECK(proved["links"][0]["link"] == "machine to net");
    CHECK(proved["links"][1]["link"] == "net to datapath");
    CHECK(command_json({"check", example("stack_top.net")})["links"].size() == 1);

    CHECK(command_json({"check", example("negate.yaml"), "--lines"})["verdict"] == "proved");
    const json bounded =
        command_json({"check", example("busy_beaver_4.bb"), "--bits", "12", "--cells", "2"}, 3);
    CHECK(bounded["verdict"] == "bounded");
    CHECK(bounded["bounded_by"]["cells"] == 6);
    CHECK(bounded["links"][0]["verdict"] == "proved");
    CHECK(command_json({"check", champion, "--time-limit", "0"}, 3)["verdict"] == "unknown");
    const std::string wide = example("stack_top.net");
    CHECK_THAT(command({"check", wide, "--cells", "1000", "--rtl", "--time-limit", "0"}).output,
               Contains("too wide"));
    CHECK(command({"check", champion, "--rtl-depth", "4"}).status == 2);
    CHECK(command({"check", champion, example("negate.yaml")}).status == 2);
}

TEST_CASE("check --bits judges a net that is not exact in binary") {
    const ScratchDir dir;
    const std::string net = dir.path() / "third.net";
    write_file(net, "satlin 1\ninput u\nx' = sat(x/3 + u/2)\noutput x\n");
    const json found = require_replayed({"check", net, "--bits", "4"})["counterexample"];
    CHECK(found["tick"] == 2);
    CHECK(found["expected"] == "1/6");
    CHECK(found["actual"] == "1/8");
    CHECK(command_json({"check", net, "--bits", "4", "--ticks", "1"})["verdict"] == "proved");
    require_replayed({"check", net, "--bits", "4", "--error", "0.05"});
    CHECK(command({"run", net, "--bits", "4", "--on", "verilator"}).status == 2);
}

TEST_CASE("a bound that cannot be met still gives an object") {
    const ScratchDir dir;
    const std::string net = dir.path() / "edge.net";
    write_file(net, "satlin 1\nx' = sat(x + 1/3)\nh' = sat(3*x - 2)\nhalt h\n");
    const ProcessResult result = command({"check", net, "--json"});
    CHECK(result.status == 1);
    CHECK_THAT(result.output, Contains(R"({"unmet":"no width)"));
    CHECK_THAT(result.output, Contains(R"("verdict":"unknown"})"));
}

TEST_CASE("check --bits gives the space, and a word or signal that replays") {
    const json blank = require_replayed({"check", champion, "--bits", "64"});
    CHECK(blank["enough_cells"] == 32);
    CHECK(blank["shortest"] == true);
    CHECK(command_json({"check", champion, "--bits", "64", "--cells", "32"}, 3)["verdict"] ==
          "bounded");
    require_replayed({"check", example("negate.yaml"), "--bits", "40"});
    require_replayed(
        {"check", example("count_ones.stack"), "--bits", "9", "--construction", "two-level"});
    require_replayed({"check", example("brackets.jff"), "--bits", "30"});
    require_replayed({"check", example("stack_top.net"), "--bits", "9"});
}

TEST_CASE("check refutes an edited net, and writes the signal and the waveform") {
    const ScratchDir dir;
    const std::string edited = dir.path() / "it's edited.net";
    command_json({"compile", champion, "-o", edited});
    CHECK(command_json({"check", champion, edited})["verdict"] == "proved");
    replace_in(edited, "4*right", "2*right");
    require_replayed({"check", champion, edited});

    const std::string reference = dir.path() / "reference.net";
    write_file(reference, "satlin 1\ninput a b\ny' = sat(y/2 + a/4 + b/8)\noutput y\n");
    write_file(edited, "satlin 1\ninput c d\ny' = sat(y/4 + c/4 + d/8)\noutput y\n");
    const std::string signal = dir.path() / "signal.csv";
    const std::string vcd = dir.path() / "fault.vcd";
    const json result = require_replayed({"check", reference, edited, "-o", signal, "--vcd", vcd});
    CHECK(result["counterexample"]["tick"] == 2);
    CHECK(read_text_file(signal) == "a,b\n1,0\n0,0\n");
    CHECK_THAT(read_text_file(vcd),
               Contains("checked_y") && Contains("r0.125 ") && Contains("r0.0625 "));
    CHECK_THAT(command({"check", reference, edited}).output,
               Contains("neuron: y") && Contains("| satlin run"));
    CHECK(command_json({"check", reference, edited, "--error", "1/2", "--ticks", "4"})["verdict"] ==
          "proved");
}

TEST_CASE("check reads RTL that was emitted earlier, and perhaps edited") {
    const ScratchDir dir;
    const std::string net = example("stack_top.net");
    command_json({"emit", net, "--to", "verilog", "--ticks", "4", "-o", dir.path()});
    const std::vector<std::string> arguments{"check", net, "--ticks", "4", "--rtl-dir", dir.path()};
    CHECK(command_json(arguments)["links"][1]["link"] == "datapath to rtl");
    CHECK(command({"check", net, "--ticks", "5", "--rtl-dir", dir.path()}).status == 2);

    replace_in(dir.path() / "stack_top.sv", "'(i_D)", "'(i_V)");
    const json found = command_json(arguments, 1)["counterexample"];
    CHECK(found["neuron"] == "stack");
    CHECK(replayed(found, "replay_reference") == found["expected"]);
}

TEST_CASE("check --longest asks about every word up to a length") {
    const std::string anbn = example("space/anbn.stack");
    const json enough = command_json({"check", anbn, "--bits", "8", "--longest", "70"});
    CHECK(enough["conditions"]["longest"] == 70);
    CHECK(require_replayed({"check", anbn, "--bits", "8", "--longest", "80"})["shortest"] == true);
    require_replayed(
        {"check", example("space/power_of_two.stack"), "--bits", "6", "--longest", "8"});
    require_replayed({"check", example("brackets.jff"), "--bits", "12", "--longest", "9"});

    const std::string negate = example("negate.yaml");
    require_replayed({"check", negate, "--lines", "--bits", "12", "--longest", "9"});
    command_json({"check", negate, "--cells", "6", "--longest", "5"});
    CHECK(command_json({"check", negate, "--cells", "6", "--longest", "9"}, 3)["bounded_by"] ==
          json{{"longest", 5}});
    CHECK(command({"check", example("filter.net"), "--longest", "3"}).status == 2);
}

TEST_CASE("emit --bits promises what is true of the truncated design") {
    const ScratchDir folder;
    const auto emitted = [&](const std::string& source, std::vector<std::string> more, int status) {
        more.insert(more.begin(), {"emit", example(source), "--to", "c", "-o", folder.path()});
        return command_json(more, status);
    };
    CHECK(emitted("busy_beaver_4.bb", {"--bits", "28"}, 0)["guarantee"] == "exact");
    CHECK(emitted("busy_beaver_4.bb", {"--bits", "12"}, 0)["error_bound"] == 1);
    const json brief = emitted("stack_top.net", {"--bits", "16", "--ticks", "8"}, 0);
    CHECK(brief["guarantee"] == "exact");
    CHECK(brief["conditions"]["ticks"] == 8);
    CHECK(emitted("stack_top.net", {"--bits", "16"}, 0)["guarantee"] == "proved");
    CHECK(emitted("lowpass.sos", {"--bits", "24", "--error", "0.001"}, 0)["error_bound"] < 0.001);
    emitted("lowpass.sos", {"--bits", "8", "--error", "0.001"}, 1);
    CHECK(command({"emit", example("stack_top.net"), "--to", "c", "-o", folder.path(), "--bits",
                   "16", "--cells", "8"})
              .status == 2);
}

TEST_CASE("The bound of a design with given bits holds of its Datapath") {
    const ScratchDir folder;
    const std::string file = folder.path() / "thirds.net";
    write_file(file,
               "satlin 1\ninput u:4\nx' = sat(2*x/3 + u/3)\ny' = sat(1/2 + 5*x/7 - 4*y/5)\n"
               "init x = 1/3\ninit y = 9/10\noutput y\n");
    for (const Bits bits : {6, 9, 14}) {
        Compilation cut(file, {.error = ratio(1, 2), .bits = bits});
        const Rational bound = cut.guarantee().bound.value_or(0);
        HostEngine engine(*cut.datapath().plan);
        State exact = cut.net().initial_state();
        std::mt19937_64 random(bits);
        Rational worst = 0;
        for (int tick = 0; tick < 100; ++tick) {
            const State row{ratio(static_cast<long>(random() % 17), 16)};
            engine.set_inputs(row);
            engine.run(1);
            exact = step(cut.net(), exact, row);
            worst = std::max<Rational>(worst, abs(engine.value(1) - exact[1]));
        }
        CHECK(worst <= bound);
        CHECK(bound < 16 * worst);
    }
}

TEST_CASE("check --lines compares two nets' answers") {
    const ScratchDir folder;
    const auto compiled = [&](const std::string& machine, const std::string& construction) {
        std::string file = folder.path() / (machine + construction + ".net");
        command_json(
            {"compile", example(machine), "--lines", "--construction", construction, "-o", file});
        return file;
    };
    const std::string two = compiled("count_ones.stack", "two-level");
    const std::string four = compiled("count_ones.stack", "four-level");
    CHECK(command_json({"check", two, four, "--lines"})["verdict"] == "proved");
    CHECK(command({"check", two, four, "--lines", "--ticks", "9"}).status == 2);
    const json found = command_json({"check", two, compiled("negate.yaml", "compact"), "--lines"},
                                    1)["counterexample"];
    CHECK(replayed(found, "replay") == found["actual"]);
}

TEST_CASE("check takes a folder's RTL with the options that it records, and all of its files") {
    const ScratchDir dir;
    const std::string net = example("stack_top.net"), folder = dir.path() / "rtl";
    command_json({"emit", net, "--to", "verilog", "--ticks", "4", "--name", "top", "--lanes", "1",
                  "-o", folder});
    const std::vector<std::string> arguments{"check", net, "--rtl-dir", folder};
    CHECK(command_json(arguments)["verdict"] == "proved");
    CHECK_THAT(command({"check", net, "--ticks", "5", "--rtl-dir", folder}).output,
               Contains("emitted with --ticks as 4, and not 5"));

    replace_in(folder + "/top_tb.sv", "\"PASS\"", "\"pass\"");
    CHECK(command_json(arguments, 3)["bounded_by"]["left_out"][0] == "top_tb.sv");
    write_file(folder + "/top_core.sv", "this is not verilog\n");
    const auto broken = command(arguments);
    CHECK(broken.status == 2);
    CHECK_THAT(broken.output, Contains("Yosys cannot read the RTL: top_core.sv:1: syntax error"));

    command_json({"check", net, "--ticks", "4", "--flat", "--rtl", "--keep", dir.path() / "kept"});
    CHECK(std::filesystem::file_size(dir.path() / "kept/0001-array.aig") > 0);
    command_json({"check", champion, "--keep", dir.path() / "kept"});
    CHECK_THAT(read_text_file(dir.path() / "kept/0001-machine.smt2"), Contains("(check-sat)"));
}

TEST_CASE("check --longest is never ignored") {
    const std::string negate = example("negate.yaml");
    const json links = command_json({"check", negate, "--longest", "50"})["links"];
    CHECK(links.back()["link"] == "words to 16384 cells");
    CHECK_THAT(
        command_json({"check", negate, "--bits", "40", "--longest", "4", "--ticks", "3"}).dump(),
        Catch::Contains("as far as tick 3"));

    const ScratchDir folder;
    const std::string net = folder.path() / "negate.net";
    command_json({"compile", negate, "--lines", "-o", net});
    CHECK(command({"check", net, net, "--longest", "3"}).status == 2);
    CHECK(command({"check", negate, net, "--lines", "--longest", "3"}).status == 2);
    CHECK(command({"check", net, "--bits", "40", "--longest", "3", "--input-bits", "4"}).status ==
          2);
    command_json({"check", net, "--bits", "40", "--longest", "6"});
}

TEST_CASE("check --bits --error of a machine is bounded by its own word") {
    CHECK(command_json({"check", example("negate.yaml"), "--bits", "16", "--error", "0.1"},
                       3)["bounded_by"] == json{{"input", {"0110"}}});
}

TEST_CASE("A net that remembers one word in the next is not proved for every word") {
    const ScratchDir folder;
    const auto written = [&](const std::string& name, const std::string& equations) {
        std::string file = folder.path() / name;
        write_file(file, "satlin 1\ninput D V\ndata' = sat(D + V - 1)\n" + equations +
                             "output data valid\n");
        return file;
    };
    const std::string used = "was' = sat(V)\nused' = sat(used + was - V)\n";
    const std::string echo = written("echo.net", "valid' = sat(V)\n");
    const std::string once = written("once.net", used + "valid' = sat(V - used)\n");
    const std::string mute = written("mute.net", "valid' = sat(0)\n");
    const std::string shy = written("shy.net", used + "valid' = sat(V + used - 1)\n");
    for (const auto& [one, other] : {std::pair(echo, once), std::pair(mute, shy)}) {
        command_json({"check", one, one, "--lines"});
        const json found = command_json({"check", one, other, "--lines"}, 1)["counterexample"];
        CHECK(replayed(found, "replay") == found["actual"]);
        command_json({"check", other, one, "--lines"}, 1);
    }
    const json first{{"words", 1}};
    CHECK(command_json({"check", once, once, "--lines", "--longest", "3"}, 3)["bounded_by"] ==
          first);

    // Each letter adds a digit, and nothing takes it away.
    const std::string hoard =
        written("hoard.net",
                "valid' = sat(V)\nlet q = kept + pushed\nkept' = sat(q - V)\n"
                "pushed' = sat(q/4 + 1/4 + V - 1)\nstack q base 4 digits 1 3 in kept pushed = q\n");
    CHECK(command_json({"check", hoard, "--bits", "8", "--longest", "4"}, 3)["bounded_by"] ==
          first);
}

TEST_CASE("emit says which bits stand for a machine's symbols on its lines") {
    const ScratchDir dir;
    const auto emitted = command_json({"emit", example("negate.yaml"), "--lines", "--cells", "8",
                                       "--to", "verilog", "-o", dir.path()});
    CHECK(emitted["word_codes"].dump() == R"(["0 is '0'","1 is '1'"])");
    CHECK(emitted["answer_codes"].dump() == R"(["00 is ' '","01 is '0'","10 is '1'"])");
}
