#include "support/error_trials.hpp"

#include <array>

#include "analysis/error_plan.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/random_net.hpp"

namespace satlin::testing {
namespace {

constexpr std::uint64_t longest_signal = 60;

template <typename Value, std::size_t count>
Value one_of(std::mt19937_64& random, const std::array<Value, count>& values) {
    return values[random() % count];
}

/// Moves a neuron's rest to 1/2 and weakens its inputs, so that it may well stay linear.
void centre(Net& net, Neuron& neuron, int weakening) {
    neuron.form = without_lets(net, neuron.form);
    neuron.form.bias = neuron.init = ratio(1, 2);
    for (Term& term : neuron.form.terms) {
        if (term.source.kind == Signal::Kind::input) term.weight /= weakening;
        neuron.form.bias -= term.weight / 2;
    }
}

Net trial_net(std::mt19937_64& random) {
    Net net = random_net(random, {.inputs = 1 + random() % 2,
                                  .lets = random() % 3,
                                  .neurons = 1 + random() % 8,
                                  .denominator = one_of(random, std::array{2, 3, 4, 10, 16, 1024}),
                                  .input_bits = one_of(random, std::array{0, 1, 4, 12})});
    const std::uint64_t linear_thirds = random() % 4;
    const int weakening = one_of(random, std::array{2, 8, 50});
    for (Neuron& neuron : net.neurons) {
        if (random() % 3 < linear_thirds) centre(net, neuron, weakening);
    }
    net.outputs.resize(1 + random() % net.outputs.size());
    if (random() % 8 == 0) net.halt = net.neurons.size() - 1;
    return net;
}

Budget trial_budget(std::mt19937_64& random) {
    Budget budget;
    const auto ticks = one_of(random, std::array{0, 0, 0, 1, 2, 5, 12, 40, 150, 100'000'000});
    if (ticks > 0) budget.ticks = ticks;
    budget.error = ratio(1, one_of(random, std::array{3, 10, 256, 1000, 1'000'000}));
    if (random() % 4 == 0) budget.input_range = {0, ratio(2, 3)};
    return budget;
}

InputSequence random_signal(std::mt19937_64& random, const Plan& plan) {
    InputSequence signal(std::min(plan.ticks.value_or(longest_signal), longest_signal));
    for (std::vector<Rational>& tick : signal) {
        tick = random_inputs(random, plan.net);
        for (Rational& value : tick) {
            if (!plan.input_range.contains(value)) value = 0;
        }
    }
    return signal;
}

/// What the plan says of each neuron's sum, against a run.
std::string broken_format(const Plan& plan, const InputSequence& signal) {
    State state = plan.net.initial_state();
    for (const std::vector<Rational>& inputs : signal) {
        const std::vector<Rational> signals = signal_values(plan.net, state, inputs);
        for (std::size_t i = 0; i < state.size(); ++i) {
            const NeuronPlan& neuron = plan.neurons[i];
            const Rational sum = evaluate(plan.net, plan.net.neurons[i].form, signals);
            if (fraction_bits(state[i]) > neuron.fraction_bits) return "a value is too wide";
            if (!neuron.reaches_one && (sum >= 1 || state[i] == 1)) return "a neuron reaches 1";
            if (!neuron.saturates && saturate(sum) != sum) return "a neuron saturates";
            if (neuron.low_bits == LowBits::zero &&
                fraction_bits(saturate(sum)) > neuron.fraction_bits) {
                return "low bits are not zero";
            }
        }
        state = step(plan.net, state, inputs);
        for (std::size_t i = 0; i < state.size(); ++i)
            state[i] = rounded_down(state[i], plan.neurons[i].fraction_bits);
    }
    return {};
}

}  // namespace

ErrorTrial run_error_trial(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    ErrorTrial trial{trial_net(random), trial_budget(random)};
    Plan plan;
    try {
        plan = make_error_plan(trial.source, trial.budget);
    } catch (const UnmetError&) {
        return trial;
    }
    const InputSequence signal = random_signal(random, plan);
    const MeasuredError by_chance = measure_error(trial.source, plan, signal);
    trial.found = find_worst_input(trial.source, plan, {seed, 0.004});
    trial.fault = plan.net.first_non_dyadic()
                      ? "a weight is not dyadic"
                      : broken_format(plan, signal) + broken_format(plan, trial.found.inputs);
    if (by_chance.refutes(plan) || trial.found.refutes(plan)) trial.fault = "the bound is passed";
    for (const Rational& bound : plan.output_errors) {
        if (bound > trial.budget.error) trial.fault = "the bound is above the budget";
    }
    if (by_chance.error > trial.found.error) trial.found = by_chance;
    trial.plan = std::move(plan);
    return trial;
}

Net dense_net(std::mt19937_64& random, std::size_t neurons, const Rational& spread) {
    NetBuilder net;
    std::vector<Signal> sources;
    for (std::size_t i = 0; i < 4 + neurons; ++i) {
        const std::string name = "s" + std::to_string(i);
        sources.push_back(i < 4 ? net.input(name, 8) : net.neuron(name));
    }
    const Integer most = floor(1000 * spread);
    for (std::size_t i = 4; i < sources.size(); ++i) {
        Form form = ratio(1, 2);
        for (const Signal source : sources) {
            const Rational weight = ratio(random() % (2 * most + 1) - most, 1000);
            form += weight * (source.kind == Signal::Kind::input ? 16 : 1) * (source - ratio(1, 2));
        }
        net.update(sources[i], sat(form));
        if (i < 8) net.output(sources[i]);
    }
    return std::move(net).build();
}

}  // namespace satlin::testing
