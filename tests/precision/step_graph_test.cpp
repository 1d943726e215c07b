// Error bounds through clamps, curves and products.

#include "analysis/error_plan.hpp"
#include "analysis/intervals.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/precision/worst_input.hpp"
#include "support/random_graph.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::Cell;

TEST_CASE("a step graph keeps within its bound, and a bound that is too small is caught") {
    const Cell cell = GENERATE(Cell::relu, Cell::tanh, Cell::gru, Cell::lstm);
    const std::uint64_t seed = GENERATE(1, 2);
    const Net net = testing::random_graph({.cell = cell, .units = 3, .softmax = seed == 2}, seed);
    Plan plan = make_plan(net, {.ticks = 3, .error = ratio(1, 100)});
    CHECK(plan.error_bound() <= ratio(1, 100));
    const MeasuredError found = find_worst_input(net, plan, {seed, 0.02});
    CHECK_FALSE(found.refutes(plan));
    for (Rational& bound : plan.output_errors) bound /= 4096;
    CHECK(found.refutes(plan));
}

/// h' = z h + (1 - z) n, where z is from 0.5 to 0.9 and n reads h with this weight.
Net gated_unit(const Rational& feedback) {
    NetBuilder net;
    const Signal u = net.input("u", 8), h = net.neuron("h");
    const Signal z = net.curve("z", {}, ratio(21, 10) * u);
    const Signal n = net.curve("n", {}, feedback * h + u - 1);
    net.update(h, sat(n + net.product(z, h) - net.product(z, n)));
    net.output(h);
    return std::move(net).build();
}

TEST_CASE("a gate that mixes two values is proved for ever if the mix contracts") {
    const Budget budget{.error = ratio(1, 1000)};
    const Net net = gated_unit(2);
    const Plan plan = make_plan(net, budget);
    CHECK(plan.neurons[0].fraction_bits <= 18);
    CHECK(find_worst_input(net, plan, {.effort = 0.01}).error <= plan.error_bound());
    CHECK_THROWS_WITH(make_plan(gated_unit(-12), budget), Catch::Contains("`ticks="));

    const error_bounds::FloatGraph graph(net, {});
    const error_bounds::Span mix = error_bounds::Intervals(graph).all_sums({}).back();
    CHECK(mix.low >= 0);
    CHECK(mix.high <= 1);
}

TEST_CASE("a product that nothing reads changes no plan") {
    const std::string filter =
        "satlin 1\ninput u:8\nx' = sat(7/10*x - 6/10*y + u/20 + 9/20)\n"
        "y' = sat(6/10*x + 7/10*y - 3/20)\noutput x\n";
    const Budget budget{.error = ratio(1, 1000)};
    const Plan plain = make_plan(read_net_text(filter, "f"), budget);
    const Plan gated = make_plan(read_net_text(filter + "g' = sat(u*x)\n", "f"), budget);
    CHECK(gated.net.is_first_order());
    CHECK(gated.output_errors == plain.output_errors);
    for (const std::size_t i : {0, 1})
        CHECK(gated.neurons[i].fraction_bits == plain.neurons[i].fraction_bits);
}

TEST_CASE("the effect of moving the samples is the peak gain of a linear net") {
    const Net leak = read_net_text(
        "satlin 1\ninput u:4\ny' = sat(9/10*y + u/20 + 1/40)\ninit y = 1/2\noutput y", "f");
    CHECK(sample_errors(leak, {}, {0.01}).at(0) == Approx(0.005).epsilon(0.02));
    CHECK(sample_errors(leak, {}, {0.01}).at(0) >= 0.005);
}

}  // namespace
}  // namespace satlin
