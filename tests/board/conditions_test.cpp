// Step graphs on every target, and what each does when a condition of the guarantee is broken.

#include "backend/engine/datapath.hpp"
#include "backend/verilog/core.hpp"
#include "backend/verilog/verilog.hpp"
#include "satlin/check/rtl.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "sim/src/emulator.hpp"
#include "support/arrays.hpp"
#include "support/emitted.hpp"
#include "support/engines.hpp"
#include "support/random_graph.hpp"
#include "support/testing.hpp"
#include "target/link/engine.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

Datapath with_horizon(Datapath datapath, std::uint64_t ticks) {
    auto plan = std::make_shared<Plan>(*datapath.plan);
    plan->exact = false;
    plan->ticks = ticks;
    datapath.plan = plan;
    return datapath;
}

Datapath short_lived_filter() {
    const Net net = read_net_text("satlin 1\ninput u:2\ny' = sat(y/2 + u/4)\noutput y", "f.net");
    return with_horizon(lower(truncating_plan(net, 6)), 5);
}

/// Prints the refusal's flag and cause, and the output, after 5 ticks, after 6, and after a 7.
constexpr std::string_view conditions_bench = R"(module bench;
reg clk = 0, rst = 0, tick = 0, peek = 0;
reg [2:0] u = 4;
wire refused;
wire [6:0] y;
wire [31:0] cause;
net array(.i_clk(clk), .i_rst(rst), .i_tick(tick), .o_out_of_space(refused), .i_u(u), .o_y(y),
    .i_peek(peek), .i_peek_item(-32'd1), .o_peek_data(cause) WRITE);
task clocks(input integer count); repeat (count) begin #1 clk = 1; #1 clk = 0; end endtask
task reset; rst = 1; clocks(1); rst = 0; clocks(40); endtask
task show(input integer ticks);
    repeat (ticks) begin tick = 1; clocks(1); tick = 0; clocks(40); end
    peek = 1; clocks(3); $write("%b %0d %0d, ", refused, cause, y); peek = 0;
endtask
initial begin reset; show(5); show(1); reset; show(1); u = 7; show(1); end
endmodule
)";

}  // namespace

TEST_CASE(
    "a tanh RNN, a GRU, an LSTM and a convolution are alike on every target, to the horizon") {
    std::vector<Datapath> kinds;
    for (const Cell cell : {Cell::tanh, Cell::gru, Cell::lstm, Cell::conv}) {
        const bool is_conv = cell == Cell::conv;
        kinds.push_back(lower(random_graph_plan({cell, 1, 2, is_conv ? 2U : 1U, is_conv}, 1)));
    }
    const Datapath datapath = with_horizon(side_by_side(kinds), 12);
    const std::string target = GENERATE("parallel", "folded", "microbit", "icebreaker");
    CAPTURE(target);
    std::unique_ptr<Engine> engine;
    if (target == "parallel") {
        engine = make_verilator_engine(datapath, {.optimise = false});
    } else if (target == "folded") {
        engine = make_folded_engine(datapath, fold(datapath, 3), {.optimise = false});
    } else {
        const Board board = load_board(target);
        engine = make_link_engine(
            datapath, LinkClient(emulate(board, build_image(datapath, board)).transport));
    }
    DatapathEngine reference(datapath);
    std::mt19937_64 random(1);
    require_same_run(*engine, reference, datapath.net(), 20, random);
    CHECK(engine->status() == Status::past_horizon);
    CHECK(engine->ticks() == 12);
}

TEST_CASE("the host stops at a rounded plan's horizon, and starts again on reset") {
    HostEngine host(*short_lived_filter().plan);
    CHECK(host.run(5) == Status::running);
    CHECK(host.run(1) == Status::past_horizon);
    CHECK(host.ticks() == 5);
    host.reset();
    CHECK(host.run(3) == Status::running);
}

TEST_CASE("both arrays refuse a tick past the horizon or out of range, and say which") {
    const bool is_folded = GENERATE(false, true);
    const Datapath datapath = short_lived_filter();
    std::vector<EmittedFile> files =
        is_folded ? emit_folded(datapath, fold(datapath, 1), "net") : emit_verilog(datapath, "net");
    std::string bench(conditions_bench);
    bench.replace(bench.find("WRITE"), 5, is_folded ? ", .i_write(1'b0)" : "");
    files.push_back({"bench.sv", bench});
    const Emitted emitted(files);
    CHECK(emitted.icarus(emitted.sources).output == "0 0 31, 1 1 31, 0 0 16, 1 2 16, ");
}

TEST_CASE("RTL is proved to watch its conditions, and is refuted if it does not") {
    const Datapath datapath = short_lived_filter();
    const std::vector<EmittedFile> sound = emit_verilog(datapath, "net");
    CHECK(check_rtl(datapath, "net", sound).verdict == Verdict::proved);
    for (const char* blind : {"at_horizon", "!i_in_range"}) {
        std::vector<EmittedFile> files = sound;
        std::string& text =
            std::ranges::find(files, "satlin_conditions.sv", &EmittedFile::name)->text;
        const std::string both = "at_horizon || !i_in_range";
        text.replace(text.find(both), both.size(), blind);
        CHECK(check_rtl(datapath, "net", files).verdict == Verdict::refuted);
    }
}

TEST_CASE("an output that holds a stack has all of its digits at its port") {
    const Net net = read_net_text(
        "satlin 1\ninput push\nlet S = up + same\nup' = sat(S/4 + 3/4 + push - 1)\n"
        "same' = sat(S - push)\noutput up\nstack D base 4 digits 3 in up same = S",
        "f.net");
    const Datapath datapath = lower(make_plan(net, {.cells = 8}));
    REQUIRE(datapath.plan->graph);
    DatapathState state = reset_state(datapath);
    for (int tick = 0; tick < 6; ++tick) REQUIRE(step(datapath, state, std::vector<Integer>{1}));
    CHECK(scaled(state.registers[0], -datapath.registers[0].format.fraction) == ratio(4095, 4096));
}
