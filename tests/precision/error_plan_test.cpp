#include "analysis/error_plan.hpp"

#include <regex>

#include "ir/datapath/step.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/error_trials.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;

const Rational milli = ratio(1, 1000);

/// x' = sat(weight * x + u / 3), with an 8-bit input.
NetBuilder one_loop(const Rational& weight) {
    NetBuilder net;
    const Signal u = net.input("u", 8), x = net.neuron("x");
    net.update(x, sat(weight * x + (u - ratio(1, 2)) / 3));
    net.output(x);
    return net;
}

Bits widest(const Plan& plan) {
    return std::ranges::max(plan.neurons, {}, &NeuronPlan::fraction_bits).fraction_bits;
}

std::string refusal(const Net& net, const Budget& budget) {
    try {
        make_error_plan(net, budget);
    } catch (const UnmetError& error) {
        return error.what();
    }
    return "no refusal";
}

TEST_CASE("error bounds hold on random nets, and planted ones are caught") {
    int rounded = 0;
    int caught = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        testing::ErrorTrial trial = testing::run_error_trial(seed);
        INFO("seed " << seed);
        REQUIRE(trial.fault.empty());
        if (!trial.plan || std::ranges::max(trial.plan->output_errors) == 0) continue;
        ++rounded;
        for (Rational& bound : trial.plan->output_errors) bound /= 8;
        if (measure_error(trial.source, *trial.plan, trial.found.inputs).refutes(*trial.plan)) {
            ++caught;
        }
    }
    CHECK(rounded > 100);
    CHECK(caught > rounded * 2 / 3);
}

TEST_CASE("an error plan rounds to nearest and spends its bits where they matter") {
    NetBuilder builder = one_loop(ratio(9, 10));
    const Signal u = *builder.find("u"), x = *builder.find("x");
    const Signal faint = builder.neuron("faint", sat(u / 3));
    const Signal flag = builder.neuron("flag", sat(512 * u - 255));
    builder.neuron("unread", sat(x / 3));
    builder.output(builder.neuron("y", sat(x / 2 + faint / 1000 + flag / 4)));
    builder.output(flag);
    const Net net = std::move(builder).build();

    const Plan plan = make_error_plan(net, {.error = milli});
    CHECK_FALSE(plan.exact);
    CHECK(plan.neurons[0].fraction_bits == 13);
    CHECK(plan.neurons[0].low_bits == LowBits::truncated);
    CHECK(plan.neurons[1].fraction_bits <= 4);
    CHECK(plan.neurons[2].bits() == 1);
    CHECK(plan.neurons[2].low_bits == LowBits::zero);
    CHECK(plan.neurons[3].reason == "no output depends on it");
    CHECK_FALSE(plan.neurons[4].reaches_one);
    CHECK(plan.output_errors[2] == 0);

    const MeasuredError found = find_worst_input(net, plan, {.effort = 0.05});
    CHECK_FALSE(found.refutes(plan));
    CHECK(found.error > plan.output_errors[found.output] / 2);
    CHECK(measure_error(net, plan, found.inputs).error == found.error);
    CHECK(find_worst_input(net, plan, {.effort = 0.05}).inputs == found.inputs);
}

TEST_CASE("a Boolean neuron that reads a rounded one stays exact, and so does halting") {
    NetBuilder builder;
    const Signal data = builder.input("D"), q = builder.neuron("q");
    builder.update(q, sat(q / 5 + ratio(3, 5) * data));
    const Signal top = builder.neuron("top", sat(7 * q - 2));
    builder.output(top);
    builder.halt(top);
    const Net net = std::move(builder).build();

    Plan plan = make_error_plan(net, {.error = milli});
    CHECK(plan.output_errors[0] == 0);
    CHECK(widest(plan) <= 5);
    CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.01}).refutes(plan));

    plan.net.neurons[1].form.bias -= 3;
    CHECK(measure_error(net, plan, {{1}, {0}, {0}}).halts_differ);
}

TEST_CASE("a halt neuron that rounding could push to 1 is refused") {
    NetBuilder builder = one_loop(ratio(9, 10));
    builder.halt(*builder.find("x"));
    CHECK_THAT(refusal(std::move(builder).build(), {.error = milli}), Contains("halt neuron 'x'"));

    NetBuilder safe = one_loop(ratio(1, 2));
    safe.halt(*safe.find("x"));
    CHECK_NOTHROW(make_error_plan(std::move(safe).build(), {.error = milli}));
}

TEST_CASE("a bound that cannot be met names the cause and a horizon that can") {
    const Net net = one_loop(3).build();
    const std::string message = refusal(net, {.error = milli});
    CHECK_THAT(message, Contains("for ever") && Contains("'x' grows by about 1.6 bits a tick"));
    std::smatch match;
    REQUIRE(std::regex_search(message, match, std::regex("horizon of ([0-9]+) ticks")));
    const std::uint64_t ticks = std::stoul(match[1]);
    CHECK(widest(make_error_plan(net, {.ticks = ticks, .error = milli})) <= max_error_plan_bits);
    CHECK_THAT(refusal(net, {.ticks = ticks * 11 / 10, .error = milli}), Contains("can be met"));

    CHECK_THAT(refusal(net, {.error = scaled(1, -600)}), Contains("limit of 512"));
    CHECK_THROWS_AS(make_error_plan(net, {.error = 0}), InputError);
}

TEST_CASE("an exact plan is preferred where it lasts and is no wider") {
    NetBuilder builder;
    const Signal u = builder.input("u"), q = builder.neuron("q");
    builder.update(q, sat(q / 4 + u / 2 + ratio(1, 4)));
    builder.output(q);
    builder.output(builder.neuron("top", sat(4 * q - 2)));
    const Net net = std::move(builder).build();
    CHECK(make_plan(net, {.ticks = 3, .error = milli}).exact);
    CHECK_FALSE(make_plan(net, {.ticks = 30, .error = milli}).exact);
    CHECK_FALSE(make_plan(net, {.cells = 2, .error = milli}).exact);

    Net unwatched = net;
    unwatched.outputs.clear();
    CHECK(make_plan(unwatched, {.error = milli}).error_bound() > 0);

    const Plan exact = make_plan(net, {.error = 0});
    CHECK(exact.neurons[1].reason == "Boolean");
    CHECK_FALSE(exact.neurons[0].reaches_one);
    CHECK_FALSE(exact.neurons[0].saturates);
}

TEST_CASE("a Datapath computes the truncated step") {
    std::mt19937_64 random(3);
    for (int i = 0; i < 40; ++i) {
        const Net net = testing::random_net(random, {.denominator = 7, .input_bits = 5});
        const Datapath datapath = lower(make_plan(net, {.ticks = 12, .error = milli}));
        DatapathState state = reset_state(datapath);
        State expected = datapath.net().initial_state();
        for (int tick = 0; tick < 12; ++tick) {
            const std::vector<Rational> inputs = testing::random_inputs(random, net);
            REQUIRE(step(datapath, state, input_codes(datapath, inputs)));
            expected = step(datapath.net(), expected, inputs);
            for (std::size_t j = 0; j < expected.size(); ++j)
                expected[j] = rounded_down(expected[j], datapath.plan->neurons[j].fraction_bits);
            REQUIRE(neuron_values(datapath, state) == expected);
        }
    }
}

TEST_CASE("an integrator needs a bit for each doubling of the horizon") {
    const Net net = one_loop(1).build();
    CHECK_THAT(refusal(net, {.error = milli}), Contains("not proved to die away"));
    CHECK(widest(make_error_plan(net, {.ticks = 1024, .error = milli})) == 20);
    CHECK(widest(make_error_plan(net, {.ticks = std::uint64_t{1} << 40, .error = milli})) <= 52);
}

TEST_CASE("a rotation that saturates is bounded for ever by a Lyapunov function") {
    NetBuilder builder;
    const Signal u = builder.input("u", 8), x = builder.neuron("x"), y = builder.neuron("y");
    // The neurons are scaled differently, so the plain 2-norm is far above 1.
    builder.update(x, sat(ratio(2, 3) * x - ratio(8, 3) * y + u));
    builder.update(y, sat(ratio(1, 6) * x + ratio(2, 3) * y + u / 2 - ratio(1, 4)));
    builder.output(x);
    const Net net = std::move(builder).build();
    const Plan plan = make_error_plan(net, {.error = milli});
    CHECK_THAT(plan.neurons[0].reason, Contains("Lyapunov"));
    CHECK(widest(plan) <= 17);
    CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.05}).refutes(plan));
}

TEST_CASE("a dense net whose |A| is far from stable is bounded for ever") {
    std::mt19937_64 random(1);
    const Net net = testing::dense_net(random, 32, ratio(18, 100));
    const Plan plan = make_error_plan(net, {.error = milli});
    CHECK(widest(plan) <= 17);
    CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.05}).refutes(plan));
}

TEST_CASE("ellipsoids beat magnitudes on a dense net") {
    std::mt19937_64 random(1);
    const Net net = testing::dense_net(random, 16, ratio(1, 2));
    const Plan plan = make_error_plan(net, {.ticks = 20, .error = milli});
    CHECK_THAT(plan.neurons[0].reason, Contains("ellipsoids"));
    // A row of |A| sums to about 4, which costs 2 bits a tick.
    CHECK(widest(plan) < 30);
    CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.05}).refutes(plan));
}

TEST_CASE("affine forms find a range that intervals and linearity both miss") {
    NetBuilder builder;
    const Signal u = builder.input("u", 8);
    const Signal ramp = builder.neuron("ramp", sat(u / 3 - ratio(1, 30)));
    const Signal twin = builder.neuron("twin", sat(u / 3));
    builder.output(builder.neuron("gap", sat(10 * twin - 10 * ramp)));
    const Plan plan = make_error_plan(std::move(builder).build(), {.ticks = 4, .error = milli});
    CHECK_FALSE(plan.neurons[2].reaches_one);
}

TEST_CASE("long chains of neurons and of lets are planned") {
    NetBuilder builder;
    Signal last = builder.input("u", 8);
    Signal total = last;
    for (int i = 0; i < 3000; ++i) {
        const std::string number = std::to_string(i);
        const Signal x = builder.neuron("x" + number);
        builder.update(x, sat(x / 3 + ratio(2, 3) * last));
        total = builder.let("total" + number, total + x / 3000);
        last = x;
    }
    builder.output(builder.neuron("mean", sat(total / 2)));
    const Net net = std::move(builder).build();
    const Plan plan = make_error_plan(net, {.error = milli});
    CHECK(widest(plan) <= 21);
    CHECK_FALSE(measure_error(net, plan, InputSequence(5, {1})).refutes(plan));
}

}  // namespace
}  // namespace satlin
