// The Verilated array with tails in RAM, beside the same net in flat full-width registers.

#include <fmt/format.h>

#include "satlin/sim/rtl_engine.hpp"
#include "support/beaver.hpp"
#include "support/measure.hpp"

using namespace satlin;
using namespace satlin::bench;

int main() {
    const Plan plan =
        make_plan(testing::machine_net(testing::five_state_beaver), {.cells = 12'289});
    const double windowed = tick_time(*make_verilator_engine(lower(plan)), for_ever);
    const FoldedArray array = fold(lower(plan), 1);
    const double folded = tick_time(*make_folded_engine(lower(plan), array), 20'000);
    const double flat = tick_time(*make_verilator_engine(lower(plan, Layout::flat)), 20'000);
    const double systemc = tick_time(*make_systemc_engine(lower(plan)), 1'000'000);
    fmt::print("Verilator, window and tail: {:.1f} ns a tick\n", windowed);
    fmt::print("Verilator, one lane: {:.0f} ns and {} clocks a tick\n", folded,
               array.clocks_per_tick);
    fmt::print("Verilator, flat: {:.0f} ns a tick, {:.0f} times as long\n", flat, flat / windowed);
    fmt::print("SystemC, window and tail: {:.0f} ns a tick\n", systemc);
}
