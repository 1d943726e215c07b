// A user's own RTL: checked, run, and watched by the emitted checker.

#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin {
namespace {

using Catch::Contains;
using testing::command_json;
using Arguments = std::vector<std::string>;

std::string hardware_example(const std::string& name) {
    return testing::source_dir() / "examples/hardware" / name;
}

std::string replaced(std::string text, const std::string& right, const std::string& wrong) {
    REQUIRE_THAT(text, Contains(right));
    return text.replace(text.find(right), right.size(), wrong);
}

/// The hand-written example, with one edit.
struct EditedModule : ScratchDir {
    EditedModule(const std::string& right, const std::string& wrong) {
        write_file(file, replaced(read_text_file(hardware_example("my_smooth.sv")), right, wrong));
    }

    Arguments arguments(const std::string& command, const Arguments& more = {}) const {
        Arguments all{command, hardware_example("smooth.net"), "--module", file};
        if (command == "run")
            all.insert(all.end(), {"--signal", hardware_example("smooth.csv"), "-o", output});
        all.insert(all.end(), more.begin(), more.end());
        return all;
    }

    std::string file = path() / "my_smooth.sv";
    std::string output = path() / "out.csv";
};

TEST_CASE("Module: one with another latency is bounded, and never proved") {
    const auto result = command_json(EditedModule("", "").arguments("check", {"--clocks", "7"}), 3);
    CHECK(result["verdict"] == "bounded");
    CHECK(result["bounded_by"]["clocks"] == 7);
    CHECK(result["bounded_by"]["clocks_without_stalls"] == 7);
    CHECK(result["bounded_by"].contains("longest_wait"));
}

TEST_CASE("Module: the proof finds a fault that random runs miss, and draws both sides") {
    const EditedModule module("{10'(sample) +",
                              "{10'(sample == 77 && last == 201 && i_x == 13) + 10'(sample) +");
    const std::string vcd = module.path() / "fault.vcd";
    const auto found = command_json(module.arguments("check", {"--vcd", vcd}), 1)["counterexample"];
    CHECK(found["tick"] == 2);
    CHECK(found["neuron"] == "o_y");
    CHECK(found["expected"] == "139/256");
    CHECK(found["actual"] == "279/512");
    CHECK(found["signal"][0]["x"] == "0.78515625");
    CHECK_THAT(read_text_file(vcd),
               Contains("$scope module reference") && Contains("b100010111 v8\nb100010110 v9\n"));
}

TEST_CASE("Module: a fault in the last of the clocks is refuted") {
    const EditedModule module("{10'(sample) +",
                              "{10'(sample == 77 && last == 201 && i_x == 13) + 10'(sample) +");
    CHECK(command_json(module.arguments("check", {"--clocks", "3"}), 3)["verdict"] == "bounded");
    const auto result = command_json(module.arguments("check", {"--clocks", "4"}), 1);
    CHECK_THAT(result["links"].back()["method"].get<std::string>(), Contains("In clock 4 "));
}

TEST_CASE("Module: one that hangs on rare words is refuted, and one that only pauses is not") {
    const auto check = [](const std::string& step, int status) {
        const EditedModule module(
            "wire moves = !o_out_valid || i_out_ready;",
            R"(logic [3:0] pause;
wire moves = (!o_out_valid || i_out_ready) && pause == 0;
always_ff @(posedge i_clk)
    pause <= i_rst ? 0 : pause != 0 ? pause - )" +
                step +
                R"( : moves && has_sample && {sample, last, i_x} == {9'd77, 9'd201, 9'd13} ? 9 : 0;)");
        write_file(module.file, replaced(read_text_file(module.file), "if (moves) ",
                                         "if (i_out_ready) o_out_valid <= 0;\nif (moves) "));
        return command_json(module.arguments("check", {"--clocks", "4"}), status);
    };
    CHECK_THAT(check("0", 1)["links"].back()["method"].get<std::string>(), Contains("has hung"));
    CHECK(check("1", 3)["bounded_by"]["longest_wait"] >= 9);
}

TEST_CASE("Module: one that needs the next word to give the last is refuted") {
    const EditedModule module("if (moves) {has_sample, sample, o_out_valid}",
                              "if (i_out_ready) o_out_valid <= 0;\n"
                              "if (moves && i_in_valid) {has_sample, sample, o_out_valid}");
    write_file(module.file, replaced(read_text_file(module.file), "moves && has_sample",
                                     "moves && i_in_valid && has_sample"));
    const auto result = command_json(module.arguments("check", {"--clocks", "4"}), 1);
    CHECK_THAT(result["links"].back()["method"].get<std::string>(), Contains("has hung"));
}

TEST_CASE("Module: a file's name is not taken for a pattern or a variable") {
    EditedModule module("o_in_ready = moves", "o_in_ready = 1");
    const auto rename = [&](const std::string& name) {
        const std::string old = std::exchange(module.file, module.path() / name);
        std::filesystem::rename(old, module.file);
    };
    rename("take[1].sv");
    std::filesystem::copy(hardware_example("my_smooth.sv"), module.path() / "take1.sv");
    CHECK(command_json(module.arguments("check", {"--top", "my_smooth"}), 1)["verdict"] ==
          "refuted");
    rename("take$HOME.sv");
    CHECK_THAT(testing::command(module.arguments("run", {"--top", "my_smooth"})).output,
               Contains("take$HOME.sv: Verilator takes a $"));
}

TEST_CASE("Module: faults of the handshake and of reset are refuted") {
    const auto [right, wrong, cause] = GENERATE(table<std::string, std::string, std::string>(
        {{"o_in_ready = moves", "o_in_ready = 1", "a wrong word"},
         {"o_out_valid, last} <= 0", "o_out_valid} <= 0", "a wrong word"},
         {"o_in_ready = moves", "o_in_ready = 0", "no tick has given"},
         {"if (i_rst)", "if (!moves) o_out_valid <= 0;\nif (i_rst)", "lowers o_out_valid"},
         {"moves = !o_out_valid ||", "moves = o_out_valid ? i_out_ready : last != 256; //",
          "has hung"}}));
    const auto result = command_json(EditedModule(right, wrong).arguments("check"), 1);
    CHECK_THAT(result["links"].back()["method"].get<std::string>(), Contains(cause));
}

TEST_CASE("Module: a machine's own core passes, and a wrong o_halted does not") {
    const ScratchDir folder;
    const Arguments machine{"1RB1LB_1LA1RZ", "--cells", "6"};
    const auto on_machine = [&](Arguments arguments, int status) {
        arguments.insert(arguments.begin() + 1, machine.begin(), machine.end());
        return command_json(arguments, status);
    };
    on_machine({"emit", "--to", "verilog", "--name", "net", "-o", folder.path()}, 0);
    const Arguments check{"check", "--module", folder.path() / "net.f"};
    CHECK(on_machine(check, 3)["verdict"] == "bounded");
    const std::filesystem::path core = folder.path() / "net_core.sv";
    write_file(core, replaced(read_text_file(core), ".o_ready(ready), .*);",
                              ".o_ready(ready), .o_halted(), .*);\nassign o_halted = 0;"));
    CHECK(on_machine(check, 1)["counterexample"]["neuron"] == "o_halted");
}

TEST_CASE("Module: a tool's failure is a sentence with a file and a line") {
    const std::string command = GENERATE("check", "run");
    const auto refusal = [&](const std::string& right, const std::string& wrong) {
        const ProcessResult result =
            testing::command(EditedModule(right, wrong).arguments(command));
        CHECK(result.status == 2);
        CHECK_THAT(result.output, !Contains("ERROR") && !Contains("%Error"));
        return result.output;
    };
    CHECK_THAT(refusal("logic has_sample;", "this is not verilog"),
               Contains("my_smooth.sv:12: ") && Contains("syntax error"));
    CHECK_THAT(refusal("module my_smooth", "module other"),
               Contains("no module 'my_smooth'; --top may name other"));
    CHECK_THAT(refusal("endmodule", "absent u();\nendmodule"),
               Contains("my_smooth.sv:22: module 'absent'"));
    CHECK_THAT(refusal("[8:0] i_x", "[7:0] i_x"),
               Contains("my_smooth.sv:7: port i_x is an input of 8 bits") && Contains("9 bits"));
    CHECK_THAT(refusal("i_rst,", "i_rst, i_gain,"),
               Contains("my_smooth.sv:4: the core has no input i_gain"));
    CHECK_THAT(refusal("output wire        o_in_ready,", ""),
               Contains("my_smooth.sv:2: ") && Contains("lacks the core's port o_in_ready"));
    if (command == "run") return;
    CHECK_THAT(refusal("posedge", "negedge"),
               Contains("my_smooth.sv:17: ") && Contains("rising edge"));
    CHECK_THAT(refusal("moves = !o_out_valid", "moves = !moves"),
               Contains("my_smooth.sv:14: ") && Contains("loop"));
}

TEST_CASE("Module: a run gives the host's file, and co-simulation catches a fault under stalls") {
    const EditedModule hasty("o_in_ready = moves", "o_in_ready = 1");
    const std::string host = hasty.path() / "host.csv";
    command_json({"run", hardware_example("smooth.net"), "--signal", hardware_example("smooth.csv"),
                  "-o", host});
    CHECK_FALSE(command_json(hasty.arguments("run")).contains("guarantee"));
    CHECK(read_text_file(hasty.output) == read_text_file(host));

    std::filesystem::remove(hasty.output);
    const auto result = command_json(hasty.arguments("run", {"--cosim"}), 1);
    CHECK_THAT(result["cosim"].get<std::string>(), Contains("with stalls"));
    CHECK_FALSE(std::filesystem::exists(hasty.output));
    CHECK(command_json(EditedModule("", "").arguments("run", {"--cosim"}))["agrees"] == true);
}

TEST_CASE(
    "Module: the emitted checker catches a planted fault under Icarus and, bound, under "
    "Verilator") {
    const ScratchDir folder;
    command_json({"emit", hardware_example("smooth.net"), "--to", "verilog", "-o", folder.path()});
    const auto icarus = [&](const std::string& module) {
        run_checked({"iverilog", "iverilog"},
                    {"-g2012", "-DMODULE=" + module, hardware_example(module + ".sv"),
                     hardware_example("smooth_test.sv"), "smooth_checker.sv"},
                    {folder.path()});
        return run_process({"vvp", "iverilog"}, {"a.out"}, {folder.path()}).output;
    };
    CHECK_THAT(icarus("my_smooth"), Contains("words were right"));
    CHECK_THAT(icarus("hasty_smooth"), Contains("o_y is") && !Contains("words were right"));

    // The fault is in a module of which the checker has its own copy, and an argument turns it on.
    const std::filesystem::path neuron = folder.path() / "satlin_neuron.sv";
    write_file(neuron, replaced(read_text_file(neuron), "<= INIT",
                                "<= INIT + WIDTH'($test$plusargs(\"fault\"))"));
    write_file(folder.path() / "top.sv", R"(module top(input wire i_clk);
int clocks = 0;
smooth_core core(.i_clk, .i_rst(clocks == 0), .i_in_valid(1), .i_out_ready(clocks[1]), .i_x(9'(clocks)), .i_peek(0));
bind smooth_core smooth_checker u_checker (.*);
always @(posedge i_clk) clocks <= clocks + 1;
endmodule
)");
    write_file(folder.path() / "main.cpp", R"(#include "Vtop.h"
#include "verilated.h"
int main(int count, char** arguments) {
    Verilated::commandArgs(count, arguments);
    Verilated::fatalOnError(false);
    Vtop top;
    for (int edge = 0; edge < 200 && !Verilated::gotFinish(); ++edge, top.i_clk ^= 1) top.eval();
    return Verilated::gotError();
})");
    run_checked(
        {"verilator", "verilator"},
        {"--cc", "--exe", "--build", "-Wno-PINMISSING", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0",
         "--top-module", "top", "-f", "smooth.f", "smooth_checker.sv", "top.sv", "main.cpp"},
        {folder.path()});
    const Tool model{folder.path() / "obj_dir/Vtop", ""};
    CHECK(run_process(model, {}).status == 0);
    CHECK_THAT(run_process(model, {"+fault"}).output,
               Contains("u_checker: in word 1, o_y is 2, but should be 1"));
}

}  // namespace
}  // namespace satlin
