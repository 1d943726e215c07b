// Error bounds through clamps, curves and products.

#include <random>

#include "analysis/error/design.hpp"
#include "analysis/error_plan.hpp"
#include "analysis/intervals.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/model/translate.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/precision/guarantee.hpp"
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

/// The error of the first output after these ticks, to first order, if every node's noise takes
/// the worst sign. The inputs are drawn from the ends and the middle of their range.
double worst_first_order_error(const Net& net, const error_bounds::ErrorSystem& system,
                               std::size_t ticks, std::mt19937& random) {
    using error_bounds::Numbers;
    const error_bounds::FloatGraph graph(net, {});
    std::vector<Numbers> values(ticks + 1, graph.initial_values());
    std::vector<Numbers> sums = values;
    for (std::size_t tick = 0; tick < ticks; ++tick) {
        for (std::size_t i = 0; i < graph.inputs; ++i)
            values[tick][i] = std::clamp(static_cast<double>(random() % 16) / 8 - 0.5, 0.0, 1.0);
        graph.evaluate(values[tick], &sums[tick]);
        graph.advance(values[tick], values[tick + 1]);
    }
    Numbers later(graph.slots());
    later[graph.inputs + net.outputs[0]] = 1;
    double error = 0;
    for (std::size_t tick = ticks; tick-- > 0;) {
        Numbers weights(graph.slots());
        for (std::size_t i = 0; i < graph.neurons(); ++i)
            weights[graph.next_slot(i)] = later[graph.inputs + i];
        graph.pull_back(values[tick], &sums[tick], weights);
        for (std::size_t place = 0; place < system.size(); ++place) {
            const std::size_t slot = graph.slot_of(system.neurons[place]);
            const bool is_clamp = graph.at(slot).operation == Operation::clamp;
            error += std::abs(weights[slot]) * system.noise[place] *
                     (is_clamp ? graph.at(slot).slope(sums[tick][slot]) : 1);
        }
        later = std::move(weights);
    }
    return error;
}

TEST_CASE("the bound through gates is above the worst noise, and in small nets not by much") {
    const Cell cell = GENERATE(Cell::gru, Cell::lstm);
    std::mt19937 random(1);
    double nearest = 0;
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
        const std::size_t ticks = 1 + seed % 4;
        const Net net = testing::random_graph({cell, 2, 1 + seed / 4 % 4, 1}, seed);
        const error_bounds::FlatRows rows(net);
        const error_bounds::Survey survey(rows, {.ticks = ticks});
        const auto design = best_design(survey, 1e-6, error_bounds::Effort::quick);
        const error_bounds::ErrorSystem& system = design->system;
        const auto place =
            std::ranges::find(system.neurons, net.outputs[0]) - system.neurons.begin();
        const double bound = design->widths.errors(system.noise).at(place);
        double worst = 0;
        for (int trial = 0; trial < 200; ++trial)
            worst = std::max(worst, worst_first_order_error(net, system, ticks, random));
        CHECK(worst <= bound);
        if (ticks > 2) nearest = std::max(nearest, worst / bound);
    }
    CHECK(nearest > 0.7);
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

TEST_CASE("trained gated models are proved in few bits") {
    if (!testing::have_shared()) return;
    const auto [name, most] = GENERATE(table<std::string, Bits>(
        {{"digits_gru32_stable", 24}, {"digits_gru32", 36}, {"digits_lstm32", 36}}));
    const ModelNet made =
        translate(load_model(testing::shared_dir() / "models/gated" / (name + ".onnx")),
                  {.input_bits = 4, .error = ratio(1, 100)});
    CHECK(widest_fraction_bits(make_plan(made.net, made.budget)) <= most);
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

TEST_CASE("a let that nothing reads costs an exact net none of its widths") {
    const std::string stack = "satlin 1\ninput u\nq' = sat(q/4 + u/2 + 1/4)\noutput q\n";
    const Budget budget{.cells = 20};
    const Plan plain = make_plan(read_net_text(stack, "f"), budget);
    const Plan gated = make_plan(read_net_text(stack + "let g = (1 - u)*q\n", "f"), budget);
    CHECK(gated.net.is_first_order());
    CHECK(gated.neurons[0].fraction_bits == plain.neurons[0].fraction_bits);
    CHECK_FALSE(
        make_plan(read_net_text(stack + "let g = u/q\n", "f"), budget).net.is_first_order());
}

TEST_CASE("an error passes through a reciprocal with its sign changed") {
    // The loop's gain is near 0.45 + 0.5, and would be 0.45 at most if the reciprocal rose.
    NetBuilder builder;
    const Signal u = builder.input("u", 8), x = builder.neuron("x");
    const Signal r = builder.curve("r", {Function::reciprocal, 2}, x + 1);
    builder.update(x, sat(ratio(9, 20) * x - r / 2 + ratio(1, 2) + u / 3000));
    builder.output(x);
    const Net net = std::move(builder).build();
    const Plan plan = make_plan(net, {.error = ratio(1, 100'000)});
    CHECK_FALSE(find_worst_input(net, plan, {1, 0.05}).refutes(plan));
}

TEST_CASE("the effect of moving the samples is the peak gain of a linear net") {
    const Net leak = read_net_text(
        "satlin 1\ninput u:4\ny' = sat(9/10*y + u/20 + 1/40)\ninit y = 1/2\noutput y", "f");
    CHECK(sample_errors(leak, {}, {0.01}).at(0) == Approx(0.005).epsilon(0.02));
    CHECK(sample_errors(leak, {}, {0.01}).at(0) >= 0.005);
}

}  // namespace
}  // namespace satlin
