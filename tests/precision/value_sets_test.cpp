#include "analysis/value_sets.hpp"

#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

bool allows(const NeuronValues& values, const Rational& value) {
    const bool on_grid = !values.fraction_bits ||
                         (is_dyadic(value) && fraction_bits(value) <= *values.fraction_bits);
    return on_grid && values.range.contains(value) && (values.reaches_one || value < 1);
}

bool holds_on_a_run(std::mt19937_64& random, const Net& net,
                    const std::vector<NeuronValues>& values, std::uint64_t ticks) {
    State state = net.initial_state();
    for (std::uint64_t tick = 0; tick < ticks; ++tick) {
        const auto signals = signal_values(net, state, testing::random_inputs(random, net));
        for (std::size_t i = 0; i < state.size(); ++i) {
            const Rational sum = evaluate(net, net.neurons[i].form, signals);
            if (!allows(values[i], state[i]) || !allows(values[i], saturate(sum))) return false;
            if (!values[i].sum.contains(std::clamp<Rational>(sum, -1, 2))) return false;
            state[i] = saturate(sum);
        }
    }
    return true;
}

TEST_CASE("value sets see the gaps of a Cantor set") {
    NetBuilder net;
    const Signal data = net.input("D"), valid = net.input("V"), q = net.neuron("q");
    const Signal digit = net.let("digit", data / 2 + ratio(1, 4));
    net.update(q, sat(q / 4 + digit + valid - 1));
    net.neuron("top", sat(4 * q - 2));
    net.neuron("half", sat(q / 2 + ratio(1, 4)));
    const Net built = std::move(net).build();

    const auto values = value_sets(built);
    CHECK(values[1].is_boolean());
    CHECK(values[1].reaches_one);
    CHECK_FALSE(values[0].fraction_bits);
    CHECK_FALSE(values[0].reaches_one);
    CHECK(values[0].saturates());
    CHECK_FALSE(values[2].saturates());
    CHECK(values[2].sum == Range{ratio(1, 4), ratio(3, 4)});
    CHECK(value_sets(built, {}, 5)[0].fraction_bits == 10);
}

TEST_CASE("value sets follow grids, ranges, horizons and cancelling lets") {
    NetBuilder net;
    const Signal u = net.input("u", 3), count = net.neuron("count");
    net.update(count, sat(count + u / 128));
    net.neuron("none", sat(net.let("more", count + u) - count - u));
    const Net built = std::move(net).build();

    CHECK(value_sets(built)[0].fraction_bits == 10);
    CHECK(value_sets(built)[0].reaches_one);
    CHECK(value_sets(built)[1].range == Range{0, 0});
    CHECK(value_sets(built, {0, ratio(3, 5)}, 64)[0].range == Range{0, ratio(1, 4)});
    CHECK_THROWS_AS(value_sets(built, {ratio(1, 100), ratio(2, 100)}), InputError);
}

TEST_CASE("value sets follow a token down a long chain that one form reads") {
    NetBuilder net;
    Signal last = net.input("start");
    Form any;
    for (int i = 0; i < 40'000; ++i) {
        last = net.neuron("x" + std::to_string(i), sat(last));
        any += last;
    }
    net.neuron("any", sat(any));
    const auto values = value_sets(std::move(net).build());
    CHECK(std::ranges::all_of(values, &NeuronValues::is_boolean));
    CHECK(std::ranges::all_of(values, &NeuronValues::reaches_one));
}

TEST_CASE("value sets survive weights that no double holds") {
    NetBuilder net;
    const Signal u = net.input("u");
    const Signal small = net.neuron("small", sat(scaled(1, -3000) * u));
    net.neuron("back", sat(scaled(1, 3000) * small));
    net.neuron("negated", sat(1 - scaled(1, 2999) * small));
    const Net built = std::move(net).build();
    std::mt19937_64 random(1);
    CHECK(holds_on_a_run(random, built, value_sets(built), 20));
}

TEST_CASE("value sets hold every value that random nets take") {
    std::mt19937_64 random(2);
    int wrong_claims_caught = 0;
    for (int i = 0; i < 600; ++i) {
        const Net net = testing::random_net(
            random, {.neurons = 2 + random() % 6, .denominator = 1 + i % 5, .input_bits = i % 4});
        const std::uint64_t ticks = 1 + random() % 30;
        auto values = value_sets(net, {}, i % 3 == 0 ? std::nullopt : std::optional(ticks));
        REQUIRE(holds_on_a_run(random, net, values, ticks));
        if (values[0].is_boolean()) continue;
        values[0].fraction_bits = 0;
        if (!holds_on_a_run(random, net, values, ticks)) ++wrong_claims_caught;
    }
    CHECK(wrong_claims_caught > 300);
}

}  // namespace
}  // namespace satlin
