#include "backend/verilog/core.hpp"

#include <fmt/core.h>

#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "satlin/formats/net_text.hpp"
#include "support/arrays.hpp"
#include "support/beaver.hpp"
#include "support/emitted.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"
#include "support/tools.hpp"

namespace satlin {
namespace {

using Catch::Contains;
using testing::Emitted;
using testing::machine_net;

ProcessResult simulate(const std::vector<EmittedFile>& files) {
    const Emitted emitted(files);
    return emitted.icarus(emitted.sources);
}

void check_fails(std::vector<EmittedFile> files, const std::string& name, const std::string& right,
                 const std::string& wrong) {
    std::string& text = std::ranges::find(files, name, &EmittedFile::name)->text;
    text.replace(text.find(right), right.size(), wrong);
    const ProcessResult result = simulate(files);
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Contains("FAIL") && !Contains("PASS"));
}

Datapath small_beaver() {
    return lower(
        make_plan(machine_net("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", {{0, 1, 0, 1}}), {.cells = 64}));
}

Datapath filter(Bits bits = 15) {
    const Net net = read_net_text(
        "satlin 1\ninput u\nlet mix = u/8 + 13*x/16\nx' = sat(mix + 1/32)\ny' = sat(3*x - mix - "
        "1/2)\noutput y",
        "filter.net");
    return lower(truncating_plan(with_input_bits(net, bits), bits));
}

TEST_CASE("Cores are lint-clean and pass their testbenches, parallel or folded") {
    const bool is_folded = GENERATE(false, true);
    for (const Datapath& datapath :
         {small_beaver(), filter(), lower(make_plan(testing::hostile_net(), {.ticks = 5}))}) {
        Emitted emitted(emit_core(datapath, "net",
                                  is_folded ? std::optional(fold(datapath, 2)) : std::nullopt));
        emitted.top = "net_core";
        CHECK_THAT(emitted.lint(), Catch::Equals(""));
        CHECK(emitted.icarus(emitted.sources).output == "PASS\n");
    }
}

TEST_CASE("A testbench fails on a corrupted expected value or a planted fault") {
    const std::vector<EmittedFile> machine = emit_core(small_beaver(), "net");
    check_fails(machine, "net_tb.sv", "expected[3] = {1'b0, 1'd0}", "expected[3] = {1'b0, 1'd1}");
    check_fails(machine, "net_tb.sv", "check_neuron(0, 0, 1, 32'h0)",
                "check_neuron(0, 0, 1, 32'h1)");
    check_fails(machine, "satlin_tail.sv", "covered <= top", "covered <= 0");
    check_fails(machine, "satlin_word_port.sv", "o_tick = free && i_in_valid", "o_tick = 0");
    check_fails(emit_core(filter(), "net", fold(filter(), 1)), "satlin_folded_lanes.sv",
                "sum + SUM_BITS'(product)", "sum | SUM_BITS'(product)");
}

TEST_CASE("What Yosys makes of a folded machine passes the testbench") {
    Emitted emitted(emit_core(small_beaver(), "net", fold(small_beaver(), 2)));
    emitted.top = "net_core";
    emitted.yosys("prep -flatten; write_verilog -noattr netlist.v");
    CHECK(emitted.icarus({"net_tb.sv", "netlist.v"}).output == "PASS\n");
}

TEST_CASE("Lanes go to DSP blocks, and still pass the testbench") {
    // Its two sums share their operands, and so use both lanes. Each lane is in pieces.
    const Net net = read_net_text(
        "satlin 1\ninput u\nx' = sat(u/8 + 13*x/16 + 2^-24*y)\ny' = sat(3*x - 5*u/4)\noutput y",
        "f.net");
    Plan plan = truncating_plan(with_input_bits(net, 9), 20);
    plan.ticks = 24;
    const Datapath datapath = lower(std::move(plan));
    const FoldedArray array = fold(datapath, 2);
    Emitted emitted(emit_core(datapath, "net", array));
    emitted.top = "net_core";
    emitted.yosys(
        fmt::format("synth_ice40 -dsp -run :map_ram; select -assert-count {} t:SB_MAC16; "
                    "maccmap -unmap; techmap t:$alu; write_verilog -noattr netlist.v",
                    folded_needs(array.shape).dsp_blocks));
    const auto cells = tools::ice40_cell_models();
    CHECK(
        emitted
            .icarus({"-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-snet_tb", "net_tb.sv", "netlist.v", cells})
            .output == "PASS\n");
}

/// A 12 MHz array behind the port, and a controller on a clock of its own: 16 bits at 1.4 MHz,
/// 48,000 times a second.
constexpr std::string_view spi_bench = R"(module bench;
reg clk = 0, rst = 1, sck = 0, cs_n = 1, mosi = 0;
wire miso, valid, ready, busy, bad_length, overrun;
wire [15:0] sample, result;
reg [15:0] heard;
integer errors = 0;
always #42 clk = !clk;
satlin_spi_port port(.i_clk(clk), .i_rst(rst), .i_sck(sck), .i_cs_n(cs_n), .i_mosi(mosi),
    .o_miso(miso), .o_valid(valid), .i_ready(ready), .o_sample(sample), .i_result(result),
    .i_busy(busy), .o_bad_length(bad_length), .o_overrun(overrun));
net array(.i_clk(clk), .i_rst(rst), .i_tick(valid), .o_ready(ready), .o_busy(busy), .i_u(sample),
    .o_y(result), .i_write(1'b0), .i_peek(1'b0));
task transfer(input integer bits, input [15:0] said, input integer pause);
    cs_n = 0;
    for (integer i = 0; i < bits; i = i + 1) begin
        mosi = said[15 - i % 16];
        #353 sck = 1;
        heard = {{heard, miso}};
        #353 sck = 0;
    end
    #353 cs_n = 1;
    #pause;
endtask
task trade(input [15:0] said, input [15:0] wanted);
    transfer(16, said, 20833 - 33 * 353);
    if (heard !== wanted) errors = errors + 1;
endtask
initial begin
    #200 rst = 0;
    #5000;
{}    $write("%0d errors, %b%b", errors, bad_length, overrun);
    transfer(15, 0, 5000);
    transfer(17, 0, 5000);
    trade(0, {});
    $write(" %b%b", bad_length, overrun);
    transfer(16, 0, 400);
    transfer(16, 0, 400);
    $display(" %b%b, %0d errors", bad_length, overrun, errors);
    $finish(0);
end
endmodule
)";

TEST_CASE("Samples pass through the SPI port at 48 kHz, and bad transfers are flagged") {
    const Datapath datapath = filter();
    std::mt19937_64 random(7);
    DatapathState state = reset_state(datapath);
    const auto output = [&] { return state.registers[datapath.net().outputs[0]].get_str(); };
    std::string trades;
    for (int i = 0; i < 40; ++i) {
        const std::vector<Integer> codes =
            input_codes(datapath, testing::random_inputs(random, datapath.net()));
        trades += fmt::format("    trade({}, {});\n", codes[0].get_str(), output());
        step(datapath, state, codes);
    }
    REQUIRE(output() != "0");
    std::vector<EmittedFile> files = emit_core(datapath, "net", fold(datapath, 1));
    std::erase_if(files, [](const EmittedFile& file) { return file.name == "net_tb.sv"; });
    files.push_back({"bench.sv", fmt::format(spi_bench, trades, output())});
    CHECK(simulate(files).output == "0 errors, 00 10 11, 0 errors\n");
}

}  // namespace
}  // namespace satlin
