#include "ir/curve.hpp"

#include <cmath>
#include <random>

#include "ir/datapath/step.hpp"
#include "satlin/net/step.hpp"
#include "support/random_graph.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

const std::vector<Curve> all_curves{
    {Function::sigmoid}, {Function::exp}, {Function::reciprocal, 9}};

long double function_of(const Curve& curve, long double s) {
    if (curve.function == Function::sigmoid) return 1 / (1 + std::exp(-s));
    if (curve.function == Function::exp) return std::exp(std::min(s, 0.0L));
    return 1 / std::clamp<long double>(s, 1, curve.reach);
}

/// In last places.
long double worst_error(const CurveTable& table) {
    std::mt19937 random(1);
    long double worst = 0;
    for (int i = 0; i < 20'000; ++i) {
        const long double sum = std::uniform_real_distribution(-1.0, 1.0)(random) * (i % 40 + 1);
        const auto bits = [](Bits count) { return static_cast<int>(count); };
        const std::int64_t code =
            table.code(std::llround(std::floor(std::ldexp(sum, bits(table.argument_bits)))));
        const long double wanted = std::ldexp(function_of(table.curve, sum), bits(table.fraction));
        worst = std::max(worst, std::abs(code - wanted));
    }
    return worst;
}

TEST_CASE("a curve's table keeps to its bound at every width") {
    for (const Curve& curve : all_curves) {
        for (Bits bits = min_curve_bits; bits <= max_curve_bits; bits += bits < 20 ? 1 : 7) {
            CAPTURE(to_string(curve.function), bits);
            CHECK(worst_error(CurveTable(curve, bits)) <= curve_error_places);
        }
    }
    CurveTable damaged({}, 15);
    CHECK(damaged.segments == 96);
    CHECK(damaged.degree == 2);
    damaged.coefficients[48 * 3 + 1] += 40;
    CHECK(worst_error(damaged) > curve_error_places);
}

TEST_CASE("an exact curve is as near its function as it says") {
    for (Curve curve : all_curves) {
        for (curve.bits = 4; curve.bits < 40; curve.bits += 5) {
            for (int i = -300; i <= 300; ++i) {
                const Rational sum = ratio(i * std::abs(i), 2999);
                CHECK(std::abs(curve_at(curve, sum).get_d() - function_of(curve, sum.get_d())) <=
                      std::exp2(-curve.bits));
            }
        }
    }
}

TEST_CASE("a step graph's datapath follows its exact net") {
    using testing::Cell;
    for (const Cell cell : {Cell::relu, Cell::tanh, Cell::gru, Cell::lstm}) {
        const testing::GraphShape shape{.cell = cell, .softmax = true, .bits = 20};
        const Net net = testing::random_graph(shape, 1);
        const Datapath datapath = lower(testing::random_graph_plan(shape, 1));
        State exact = net.initial_state();
        DatapathState state = reset_state(datapath);
        for (int tick = 0; tick < 4; ++tick) {
            const State inputs{ratio(tick, 4), ratio(1, 8), 1};
            exact = step(net, exact, inputs);
            REQUIRE(step(datapath, state, input_codes(datapath, inputs)));
        }
        const State rounded = neuron_values(datapath, state);
        for (std::size_t i = 0; i < exact.size(); ++i)
            CHECK(abs(exact[i] - rounded[i]) < scaled(1, -13));
    }
}

}  // namespace
}  // namespace satlin
