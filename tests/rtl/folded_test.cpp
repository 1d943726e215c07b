#include "satlin/emit/folded.hpp"

#include "backend/engine/datapath.hpp"
#include "backend/verilog/core.hpp"
#include "backend/verilog/shape_file.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/arrays.hpp"
#include "support/emitted.hpp"
#include "support/engines.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;
using testing::machine_net;

const SimOptions quick{.optimise = false};

/// The shape with more of everything.
FoldedShape roomier(FoldedShape shape) {
    shape.rows *= 2;
    shape.wide_rows *= 2;
    shape.sums *= 2;
    shape.neurons += 10;
    shape.lets += 10;
    shape.copies += 1;
    shape.value = {shape.value.width + 5, shape.value.fraction + 3, true};
    shape.weight = {shape.weight.width + 6, shape.weight.fraction + 1, true};
    shape.sum_whole_bits += 3;
    return shape;
}

std::optional<Difference> run_beside_exact(const Datapath& datapath, const FoldedArray& array,
                                           const SimOptions& options, Status ending) {
    LockstepEngine both(make_folded_engine(datapath, array, options),
                        std::make_unique<ExactEngine>(datapath.net()));
    CHECK(both.run(2000) == ending);
    return both.difference();
}

TEST_CASE("One folded array runs several machines, loaded through its write port") {
    const auto datapath_of = [](std::string_view machine, const MachineInput& input = {}) {
        return lower(make_plan(machine_net(machine, input), {.cells = 20}));
    };
    const Datapath five = datapath_of(testing::five_state_beaver);
    const FoldedShape shape = roomier(fold(five, 3).shape);
    CHECK_FALSE(run_beside_exact(five, fold(five, shape), quick, Status::out_of_space));

    const Context no_build{.on_note = [](const std::string& text) { FAIL(text); }};
    const ContextScope scope(no_build);
    const Datapath four = datapath_of("1RB1LB_1LA0LC_1RZ1LD_1RD0RA");
    CHECK_FALSE(run_beside_exact(four, fold(four, shape), quick, Status::halted));
    const Datapath with_word = datapath_of("1RB0RA_1RZ1RA", {{1, 1, 0, 1, 1, 0, 1, 0, 1}});
    CHECK_FALSE(run_beside_exact(with_word, fold(with_word, shape), quick, Status::halted));

    Datapath faulty = four;
    faulty.registers[1].sum.addends[0].multiplier -= 2;
    CHECK(run_beside_exact(four, fold(faulty, shape), quick, Status::halted));
}

TEST_CASE("A folded array equals the datapath on rounded, exact and stack neurons") {
    std::mt19937_64 random(5);
    const Tail tail{"wide", 3, 1, 6, {2, 6, 0, 4}};
    // The exact part has cells for a few ticks, and then a checked bit stops the array.
    const Datapath datapath = testing::side_by_side(
        {testing::driven_stack(tail),
         lower(truncating_plan(
             testing::random_net(random, {.lets = 3, .denominator = 256, .input_bits = 9}), 33)),
         lower(make_plan(testing::random_net(random, {.lets = 1}), {.cells = 12}))});
    const std::unique_ptr<Engine> folded = make_folded_engine(datapath, fold(datapath, 4), quick);
    DatapathEngine reference(datapath);
    int full_tails = 0;
    int lost_bits = 0;
    for (int run = 0; run < 60; ++run) {
        folded->reset();
        reference.reset();
        for (int tick = 0; tick < 30 && reference.status() == Status::running; ++tick) {
            std::vector<Rational> inputs = testing::random_inputs(random, datapath.net());
            std::ranges::copy(testing::random_stack_inputs(random, tail), inputs.begin());
            folded->set_inputs(inputs);
            reference.set_inputs(inputs);
            REQUIRE(folded->run(1) == reference.run(1));
            REQUIRE(folded->state() == reference.state());
            const bool spills = inputs[2] == 1;
            if (reference.status() == Status::out_of_space) ++(spills ? full_tails : lost_bits);
        }
        REQUIRE(folded->ticks() == reference.ticks());
    }
    CHECK(full_tails > 0);
    CHECK(lost_bits > 0);
}

TEST_CASE("A folded array with clamps, curves and products passes its testbench") {
    using testing::Cell;
    const auto [cell, bits, lanes] = GENERATE(table<Cell, Bits, std::size_t>({{Cell::relu, 15, 1},
                                                                              {Cell::tanh, 4, 3},
                                                                              {Cell::lstm, 15, 7},
                                                                              {Cell::gru, 15, 2},
                                                                              {Cell::gru, 40, 3}}));
    CAPTURE(cell, bits, lanes);
    Plan plan = testing::random_graph_plan(
        {.cell = cell, .units = 3, .softmax = cell == Cell::gru, .bits = bits}, 2);
    plan.ticks = 24;
    const Datapath datapath = lower(std::move(plan));
    const FoldedShape shape = read_shape(write_shape(fold(datapath, lanes).shape), "shape.json");
    testing::Emitted emitted(emit_core(datapath, "net", fold(datapath, shape)));
    emitted.top = "net_core";
    CHECK(emitted.lint().empty());
    CHECK(emitted.icarus(emitted.sources).output == "PASS\n");
}

TEST_CASE("An array without products or a curve refuses a net that needs them") {
    using testing::Cell;
    const auto graph = [](Cell cell) {
        return lower(testing::random_graph_plan({.cell = cell}, 1));
    };
    const FoldedShape shape = roomier(fold(graph(Cell::lstm), 2).shape);
    FoldedShape plain = shape;
    plain.has_products = false;
    CHECK_THROWS_WITH(fold(graph(Cell::lstm), plain), Contains("needs products"));
    plain.curves.clear();
    CHECK_THROWS_WITH(fold(graph(Cell::tanh), plain), Contains("needs a sigmoid of 15"));
}

TEST_CASE("Lanes shorten a dense net's tick, and a net that does not fit is told why") {
    std::mt19937_64 random(6);
    const auto dense = [&](std::size_t neurons, Bits bits) {
        return lower(truncating_plan(
            testing::random_net(random, {.lets = 0, .neurons = neurons, .denominator = 256}),
            bits));
    };
    const Datapath datapath = dense(8, 14);
    const FoldedArray array = fold(datapath, 8);
    // A row for each of 2 inputs and 8 neurons; 8 stores; 9 clocks of overhead.
    CHECK(array.clocks_per_tick <= 10 + 8 + 9);
    CHECK(fold(datapath, 1).clocks_per_tick > array.clocks_per_tick);
    CHECK(folded_needs(array.shape).dsp_blocks == 8);

    FoldedShape short_of_rows = array.shape;
    --short_of_rows.rows;
    CHECK_THROWS_WITH(fold(datapath, short_of_rows), Contains("rows, and the array has"));
    CHECK_THROWS_WITH(fold(dense(9, 14), array.shape), Contains("outputs differ"));
    CHECK_THROWS_WITH(fold(dense(8, 300), 1), Contains("limit is 200"));
    CHECK_THROWS_AS(fold(datapath, 0), InputError);
}

}  // namespace
}  // namespace satlin
