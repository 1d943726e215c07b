#include "backend/verilog/verilog.hpp"

#include <fmt/format.h>

#include "ir/datapath/step.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "satlin/support/process.hpp"
#include "support/arrays.hpp"
#include "support/emitted.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/random_net.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;
using testing::Emitted;

/// A Verilog testbench that drives only the ports, and expects what `step` gives.
class Testbench {
public:
    explicit Testbench(const Datapath& datapath) : datapath_(datapath), names_(datapath, "net") {}

    void reset() {
        state_ = reset_state(datapath_);
        body_ += "i_rst = 1; clock; i_rst = 0; while (o_loading) clock;\n";
    }

    bool tick(const std::vector<Rational>& inputs) {
        const std::vector<Integer> codes = input_codes(datapath_, inputs);
        for (std::size_t i = 0; i < codes.size(); ++i) {
            body_ += fmt::format("{} = {}; ", names_.input_ports[i], codes[i].get_str());
        }
        const bool fits = step(datapath_, state_, codes);
        body_ +=
            fmt::format("i_tick = 1; clock; i_tick = 0; check(o_out_of_space, {:d});\n", !fits);
        for (std::size_t i = 0; i < names_.output_ports.size(); ++i) {
            body_ += fmt::format("check(dut.{}, 64'd{});\n", names_.output_ports[i],
                                 state_.registers[datapath_.net().outputs[i]].get_str());
        }
        return fits;
    }

    /// Tails come first, from the top down, to meet a write that is still under way.
    void peek_everything() {
        const std::size_t neurons = state_.registers.size();
        for (std::size_t t = 0; t < state_.tails.size(); ++t) {
            for (std::size_t i = state_.tails[t].size(); i-- > 0;) {
                peek(neurons + 2 * t + 1, i, state_.tails[t][i]);
            }
            peek(neurons + 2 * t, 0, state_.tails[t].size());
        }
        for (std::size_t i = 0; i < neurons; ++i) {
            Integer bits = state_.registers[i] +
                           (Integer(state_.live[i] ? 1 : 0) << datapath_.registers[i].format.width);
            for (std::size_t word = 0; word == 0 || bits != 0; ++word, bits >>= 32) {
                peek(i, word, bits.get_ui());
            }
        }
    }

    std::string text() const {
        std::string inputs;
        std::string ports;
        for (std::size_t i = 0; i < names_.input_ports.size(); ++i) {
            inputs += fmt::format("reg [{}:0] {} = 0;\n", datapath_.inputs[i].width - 1,
                                  names_.input_ports[i]);
            ports += fmt::format(", .{}", names_.input_ports[i]);
        }
        return fmt::format(R"(module bench;
reg i_clk = 0, i_rst = 0, i_tick = 0, i_peek = 0;
reg [31:0] i_peek_item = 0, i_peek_index = 0;
wire o_loading, o_out_of_space;
wire [31:0] o_peek_data;
integer errors = 0;
{}net dut(.i_clk, .i_rst, .i_tick, .i_peek, .i_peek_item, .i_peek_index, .o_loading,
        .o_out_of_space, .o_peek_data{});
task clock; begin #1 i_clk = 1; #1 i_clk = 0; end endtask
task check(input [63:0] got, input [63:0] wanted); if (got !== wanted) errors = errors + 1; endtask
initial begin
{}$display("%0d errors", errors);
end
endmodule
)",
                           inputs, ports, body_);
    }

private:
    void peek(std::size_t item, std::size_t index, std::uint32_t expected) {
        body_ += fmt::format(
            "i_peek = 1; i_peek_item = {}; i_peek_index = {}; repeat (3) clock; "
            "i_peek = 0; check(o_peek_data, 32'd{});\n",
            item, index, expected);
    }

    const Datapath& datapath_;
    ArrayNames names_;
    DatapathState state_;
    std::string body_;
};

TEST_CASE("Identifiers are readable, distinct and never keywords") {
    Identifiers names{"clock"};
    CHECK(names.claim("q[0]") == "q_0");
    CHECK(names.claim("q 0'") == "q_0_2");
    CHECK(names.claim("q_0_2") == "q_0_2_2");
    CHECK(names.claim("3") == "n3");
    CHECK(names.claim("__") == "n");
    CHECK(names.claim("\xce\xb1") == "ceb1");
    for (const std::string word : {"clock", "wire", "class", "uint8_t", "SIZE_MAX"}) {
        CHECK(names.claim(word) == word + "_2");
    }
}

TEST_CASE("Text stays inside its comment") {
    CHECK(comment_text("a */ b /* c\n?\?/ \\") == "a * / b / * c\\x0a? ?/ \\x5c");
    CHECK(comment_text(" Verilator lint_off") == "-  Verilator lint_off");
    CHECK(comment_lines(std::string(95, 'x') + " synopsys translate_off") ==
          "// " + std::string(95, 'x') + "\n//     - synopsys translate_off\n");
}

TEST_CASE("The top keeps each neuron's name, equation and format") {
    const Net net = read_net_text("satlin 1\ninput D\nq' = sat(q/4 + D/2)\noutput q", "test.net");
    const EmittedFile top = emit_verilog(lower(truncating_plan(net, 6)), "my net").front();
    CHECK(top.name == "my_net.sv");
    CHECK_THAT(top.text,
               Contains("// q' = sat(D/2 + q/4)\n    // It has 7 bits, with 6 fraction bits.") &&
                   Contains("wire [6:0] q;") && Contains("[6:0] o_q,"));
}

TEST_CASE("An array past a limit is refused") {
    const Net net = testing::machine_net(testing::five_state_beaver);
    CHECK_THROWS_AS(emit_verilog(lower(make_plan(net, {.cells = max_cells})), "net"), LimitError);
    CHECK_THROWS_WITH(emit_verilog(lower(make_plan(net, {.cells = 1 << 20}), Layout::flat), "net"),
                      Contains("limit is 1048576"));
}

TEST_CASE("Arrays are lint-clean, and Yosys reads them with no warning") {
    std::mt19937_64 random(3);
    const Net machine = testing::machine_net(testing::five_state_beaver, {Word(50, 1)});
    for (const Datapath& datapath :
         {lower(make_plan(testing::hostile_net())), lower(make_plan(machine)),
          lower(make_plan(machine, {.cells = 100}), Layout::flat),
          lower(make_plan(testing::random_net(random, {.denominator = 1024}), {.ticks = 20}))}) {
        const Emitted emitted(emit_verilog(datapath, "module"));
        CHECK(emitted.lint().empty());
        CHECK_NOTHROW(emitted.yosys("proc; check -assert"));
    }
}

TEST_CASE("Tails go to block RAM, with only the bits that vary") {
    const Datapath datapath = lower(make_plan(testing::machine_net(testing::five_state_beaver)));
    // Two tails of 16,384 digits, one bit each, in blocks of 4,096 bits.
    CHECK_NOTHROW(Emitted(emit_verilog(datapath, "net"))
                      .yosys("synth_ice40 -run :map_ffram; select -assert-count 8 t:SB_RAM40_4K"));
}

TEST_CASE("What Yosys makes of an array has the datapath's values at its ports") {
    const Tail tail =
        GENERATE(Tail{"wide", 3, 1, 6, {2, 6, 0, 4}}, Tail{"paired", 2, 1, 7, {2, 0, 2}});
    std::mt19937_64 random(4);
    const Datapath datapath = testing::side_by_side(
        {testing::driven_stack(tail),
         lower(
             truncating_plan(testing::random_net(random, {.lets = 4, .denominator = 1024}), 40))});
    Testbench bench(datapath);
    int overflows = 0;
    for (int run = 0; run < 8; ++run) {
        bench.reset();
        for (int tick = 0; tick < 50; ++tick) {
            std::vector<Rational> inputs = testing::random_inputs(random, datapath.net());
            std::ranges::copy(testing::random_stack_inputs(random, tail), inputs.begin());
            const bool fits = bench.tick(inputs);
            if (!fits || random() % 3 == 0) bench.peek_everything();
            overflows += fits ? 0 : 1;
            if (!fits) break;
        }
    }
    REQUIRE(overflows > 0);

    const Emitted emitted(emit_verilog(datapath, "net"));
    emitted.yosys("prep -flatten; write_verilog -noattr netlist.v");
    write_file(emitted.path() / "bench.sv", bench.text());
    CHECK(emitted.icarus({"bench.sv", "netlist.v"}).output == "0 errors\n");
}

TEST_CASE("The SystemC example builds and runs") {
    const std::filesystem::path example = testing::source_dir() / "examples" / "systemc";
    const Net net = read_net_text(read_text_file(example / "stack.net"), "stack.net");
    const ScratchDir folder;
    write_files(folder.path(), emit_verilog(lower(make_plan(net, {.cells = 8})), "stack"));

    const Tool cmake{"cmake", "cmake"};
    run_checked(cmake, {"-S", example, "-B", "build", "-DARRAY_DIR=" + folder.path().string()},
                {folder.path()});
    run_checked(cmake, {"--build", "build", "-j2"}, {folder.path()});
    CHECK_THAT(run_checked({folder.path() / "build" / "testbench", ""}, {}),
               Contains("pushed 1, top 1\npushed 0, top 0\n") && Contains("\nfull, pushed = "));
}

}  // namespace
}  // namespace satlin
