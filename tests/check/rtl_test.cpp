#include "satlin/check/rtl.hpp"

#include "backend/verilog/core.hpp"
#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"
#include "support/arrays.hpp"
#include "support/engines.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/rtl_mutants.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

CheckLimits patience() {
    return CheckLimits::within(std::chrono::minutes(2));
}

std::vector<EmittedFile> core_of(const Datapath& datapath, std::size_t lanes) {
    if (lanes == 0) return emit_core(datapath, "array");
    return emit_core(datapath, "array", fold(datapath, lanes));
}

CheckResult check_emitted(const Datapath& datapath, std::size_t lanes = 0) {
    return check_rtl(datapath, "array", core_of(datapath, lanes), patience());
}

/// Checks the files after replacing some text in the first that has it.
CheckResult check_edited(const Datapath& datapath, const std::string& text,
                         const std::string& replacement, std::size_t lanes = 0) {
    std::vector<EmittedFile> files = core_of(datapath, lanes);
    const auto file = std::ranges::find_if(
        files, [&](const EmittedFile& one) { return one.text.find(text) != std::string::npos; });
    REQUIRE(file != files.end());
    file->text.replace(file->text.find(text), text.size(), replacement);
    return check_rtl(datapath, "array", files, patience());
}

using Names = std::vector<std::string>;

Names left_out(const CheckResult& result) {
    INFO(result.method);
    REQUIRE(result.verdict == Verdict::bounded);
    return std::get<Names>(result.conditions.at("left_out"));
}

Datapath smoother() {
    return lower(make_plan(read_net_text("satlin 1\ninput x\ny' = sat(y/2 + x/4)\noutput y\n", "f"),
                           {.ticks = 2}));
}

const std::string small_beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";

}  // namespace

TEST_CASE("emitted RTL is proved equal to its Datapath") {
    const Datapath deep = lower(make_plan(machine_net(five_state_beaver), {.cells = 1 << 20}));
    CHECK(check_emitted(deep).verdict == Verdict::proved);
    CHECK(check_emitted(deep, 2).verdict == Verdict::proved);

    const Plan small = make_plan(machine_net(small_beaver, {{1, 0, 1, 1}}), {.cells = 6});
    CHECK(check_emitted(lower(small)).verdict == Verdict::proved);
    CHECK(check_emitted(lower(small, Layout::flat)).verdict == Verdict::proved);
    std::mt19937_64 random(1);
    CHECK(check_emitted(
              lower(truncating_plan(random_net(random, {.neurons = 3, .input_bits = 2}), 4)))
              .verdict == Verdict::proved);
    CHECK(check_emitted(smoother(), 1).verdict == Verdict::proved);
    CHECK(check_emitted(lower(make_plan(hostile_net(), {.ticks = 3}))).verdict == Verdict::proved);
}

TEST_CASE("RTL with another multiplier is refuted with its input, tick and neuron") {
    std::mt19937_64 random(2);
    const Datapath datapath =
        lower(make_plan(random_net(random, {.lets = 1, .neurons = 3}), {.ticks = 2}));
    Datapath faulty = datapath;
    faulty.registers[2].sum.addends[0].multiplier += 2;
    faulty.registers[2].sum.format.width += 4;
    const CheckResult result = check_rtl(datapath, "array", emit_verilog(faulty, "array"));
    REQUIRE(result.counterexample);
    const Counterexample& found = *result.counterexample;
    REQUIRE(found.neuron == datapath.net().neurons[2].name);
    REQUIRE(found.signal.size() == found.tick);
    const auto value_in = [&](const Datapath& side) {
        DatapathState state = reset_state(side);
        for (const std::vector<Rational>& row : found.signal)
            step(side, state, input_codes(side, row));
        return neuron_values(side, state)[2];
    };
    CHECK(found.expected == value_in(datapath));
    CHECK(found.actual == value_in(faulty));
}

TEST_CASE("faults in the RAM, the reset and the clock of RTL are caught") {
    const Datapath datapath = lower(make_plan(machine_net(small_beaver)));
    const CheckResult ram =
        check_edited(datapath, "<= new_word;", "<= i_address == 1 ? 0 : new_word;");
    REQUIRE(ram.counterexample);
    CHECK(ram.counterexample->tick > 5);

    CHECK(check_edited(datapath, "if (i_rst) o_value <= INIT;", "if (1'b0) o_value <= INIT;")
              .verdict == Verdict::refuted);
    CHECK(check_edited(datapath, "assign o_ready = ", "assign o_ready = 1'b0 && ").verdict ==
          Verdict::refuted);
    CHECK_THROWS_AS(check_edited(datapath, "posedge i_clk) o_out", "negedge i_clk) o_out"),
                    InputError);
    CHECK_THROWS_WITH(check_edited(datapath, "endmodule", "end module"), Contains("array.sv"));
    CHECK(check_rtl(datapath, "array", emit_verilog(datapath, "array"),
                    CheckLimits::within(std::chrono::milliseconds(1)))
              .verdict == Verdict::unknown);
}

TEST_CASE("a tail that goes wrong only when it is deep is not proved") {
    const std::string address = "words[i_write_address[ADDRESS_BITS-1:PAIRED]";
    const Datapath beaver = lower(make_plan(machine_net(five_state_beaver)));
    const CheckResult shallow = check_edited(beaver, address, address + " & 7");
    REQUIRE(shallow.counterexample);
    CHECK(shallow.counterexample->tick > 100);

    const Datapath brief = lower(make_plan(machine_net("1RB1LB_1LA1RZ")));
    const CheckResult deep = check_edited(brief, address, address + " & 4095", 1);
    CHECK(deep.verdict == Verdict::bounded);
    CHECK(std::get<std::uint64_t>(deep.conditions.at("rtl_depth")) == default_rtl_depth);
}

TEST_CASE("the RTL of gated nets is proved, in parallel and folded, at any width") {
    const auto [cell, bits, lanes] = GENERATE(table<Cell, Bits, std::size_t>(
        {{Cell::lstm, 15, 0}, {Cell::lstm, 15, 3}, {Cell::gru, 24, 1}, {Cell::tanh, 34, 2}}));
    const CheckResult result = check_emitted(
        lower(random_graph_plan({.cell = cell, .units = 2, .softmax = true, .bits = bits}, 1)),
        lanes);
    INFO(result.method);
    CHECK(result.verdict == Verdict::proved);
}

TEST_CASE("faults in a folded array and its core are caught, though no run shows some") {
    const Datapath datapath = lower(random_graph_plan({.inputs = 2, .units = 1}, 1));
    const auto verdict = [&](const std::string& text, const std::string& replacement) {
        return check_edited(datapath, text, replacement, 2).verdict;
    };
    CHECK(verdict("sum + SUM_BITS", "sum - SUM_BITS") == Verdict::refuted);
    CHECK(verdict("owed && !i_busy", "owed") == Verdict::refuted);
    // One value in 2^16, a write, and a tick that must be refused.
    CHECK(verdict("operand <= first;", "operand <= first == 16'hfffb ? 0 : first;") <
          Verdict::bounded);
    CHECK(verdict("part == 1)", "part == 0)") == Verdict::unknown);
    CHECK(verdict(".i_refuse(|broken)", ".i_refuse(1'b0)") == Verdict::unknown);
}

TEST_CASE("a file of RTL that the core does not use must be as it was emitted") {
    const Datapath datapath = lower(random_graph_plan({.cell = Cell::relu, .units = 1}, 1));
    const CheckResult result = check_edited(datapath, "o_miso = o_sample", "o_miso = ~o_sample");
    CHECK(left_out(result) == Names{"satlin_spi_port.sv"});
}

TEST_CASE("RTL that other tools may read differently from Yosys is not proved") {
    const Datapath datapath = smoother();
    for (const std::string line :
         {"`ifndef SYNTHESIS\nassign o_y = 0;\n`endif", "`ifdef FORMAL\nassign o_y = 0;\n`endif",
          "// synthesis translate_off\nassign o_y = 0;\n// synthesis translate_on",
          "logic a; always @(i_rst) a = i_peek;", "wire a; assign #(9) a = i_peek;",
          "logic a; always @(posedge i_clk) a = i_peek;", "initial $display(1);"}) {
        INFO(line);
        CHECK(left_out(check_edited(datapath, "endmodule", line + "\nendmodule")) ==
              Names{"array.sv"});
    }
    CHECK(left_out(check_edited(datapath, "`ifdef FORMAL", "`ifdef FORMAL\nassume property (0);"))
              .size() == 1);
}

TEST_CASE("harmless edits leave out none of the files that a core uses") {
    const Datapath datapath =
        lower(make_plan(machine_net(small_beaver, {{1, 0, 1}}), {.cells = 6}));
    for (const std::size_t lanes : {0, 2}) {
        std::vector<EmittedFile> files = core_of(datapath, lanes);
        for (EmittedFile& file : files) {
            if (file.name.ends_with(".sv")) file.text += "// `ifdef, #1 and $stop\n";
        }
        files.push_back({"mine.sv", "module mine; initial $stop; endmodule\n"});
        const CheckResult result = check_rtl(datapath, "array", files, patience());
        CHECK_THAT(result.method, !Contains("as Yosys does"));
        const Names names = left_out(result);
        for (const char* used : {"array.sv", "array_core.sv", "satlin_tail.sv", "mine.sv"})
            CHECK(std::ranges::count(names, used) == 0);
    }
}

TEST_CASE("a missing file, a second definition and a wrong shape are left out of a proof") {
    const Datapath datapath = smoother();
    std::vector<EmittedFile> files = core_of(datapath, 1);
    std::erase_if(files, [](const EmittedFile& file) { return file.name == "array_axis.sv"; });
    files.push_back({"old.v", "module satlin_word_port; endmodule\n"});
    std::string& shape = std::ranges::find(files, "array_shape.json", &EmittedFile::name)->text;
    shape.insert(shape.find("\"sums\": ") + 8, "1");
    CHECK(left_out(check_rtl(datapath, "array", files, patience())) ==
          Names{"array_axis.sv", "array_shape.json", "old.v"});
}

TEST_CASE("a proof of RTL relies on no initial value, and on no bit outside a vector") {
    for (const std::string wrong : {"logic w = 0; always_ff @(posedge i_clk) w <= w;",
                                    "wire [2:0] k = 0; wire w = k[i_peek_item[1:0]];"}) {
        INFO(wrong);
        CHECK(check_edited(smoother(), "assign o_halted = 1'b0;", wrong + " assign o_halted = w;")
                  .verdict < Verdict::bounded);
    }
}

TEST_CASE("no one-line mutant of RTL that fails its testbench is proved") {
    std::mt19937_64 random(3);
    for (const EmittedCore& core : cores_to_mutate()) {
        for (bool has_failed = false; !has_failed;) {
            const RtlMutant mutant = rtl_mutant_of(core, random);
            if (passes_testbench(mutant.files) != false) continue;
            has_failed = true;
            INFO(mutant.change);
            try {
                CHECK(check_rtl(core.datapath, "net", mutant.files).verdict != Verdict::proved);
            } catch (const InputError& error) {
                CHECK_THAT(error.what(), !Contains("\n"));
            }
        }
    }
}
