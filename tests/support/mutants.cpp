#include "support/mutants.hpp"

#include <algorithm>

#include "ir/sparse_step.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/net/step.hpp"
#include "support/random_machine.hpp"

namespace satlin::testing {
namespace {

constexpr std::uint64_t steps_tried = 12;
constexpr std::size_t words_tried = 24;

bool misbehaves_on(const CompiledMachine& compiled, const Net& net, const MachineInput& input) {
    SparseStepper stepper(net);
    SparseState sparse = to_sparse(compiled.start(input));
    for (std::uint64_t tick = 0; tick <= compiled.tick_after(steps_tried); ++tick) {
        const State state = to_dense(sparse, net.neurons.size());
        const std::uint64_t steps = compiled.steps_at(tick);
        if (is_halted(net, state)) {
            return compiled.decode(state, tick) != interpret(compiled.machine, input, steps + 1);
        }
        if (tick == compiled.tick_after(steps)) {
            Snapshot expected = interpret(compiled.machine, input, steps);
            // A net finds out that there is no rule in the step after.
            if (!states_of(compiled.machine)[expected.configuration.state].halts) {
                expected.halted = expected.accepted = false;
            }
            if (compiled.decode(state, tick) != expected) return true;
        }
        sparse = stepper.step(sparse, {});
    }
    return false;
}

}  // namespace

Net mutant_of(Net net, std::mt19937_64& random) {
    std::vector<std::pair<Form*, Rational*>> numbers;
    const auto list = [&](Form& form) {
        numbers.emplace_back(&form, &form.bias);
        for (Term& term : form.terms) numbers.emplace_back(&form, &term.weight);
    };
    for (Neuron& neuron : net.neurons) list(neuron.form);
    for (Let& let : net.lets) list(let.form);
    const auto [form, number] = numbers[random() % numbers.size()];
    const Rational was = *number;
    const Rational nudge = scaled(random() % 2 == 0 ? 1 : -1, -static_cast<Bits>(random() % 24));
    const std::vector<Rational> changes{was + nudge, was + sgn(nudge), was + nudge / 3,
                                        -was,        2 * was,          0};
    while (*number == was) *number = changes[random() % changes.size()];
    form->normalise();
    return net;
}

bool misbehaves(const CompiledMachine& compiled, const Net& net, std::mt19937_64& random) {
    for (std::size_t i = 0; i < words_tried; ++i) {
        if (misbehaves_on(compiled, net, random_input(random, compiled.machine, i / 3)))
            return true;
    }
    return false;
}

bool replays(const CompiledMachine& compiled, const Net& net, const Counterexample& found) {
    const std::vector<std::string>& symbols = symbols_of(compiled.machine);
    MachineInput input;
    for (const char letter : found.word.value_or("")) {
        input.word.push_back(std::ranges::find(symbols, std::string{letter}) - symbols.begin());
    }
    State expected = compiled.start(input);
    State actual = expected;
    for (std::uint64_t tick = 0; tick < found.tick; ++tick) {
        if (expected != actual) return false;
        const std::vector<Rational> inputs = net.inputs.empty() ? State{} : found.signal.at(tick);
        expected = step(compiled.net, expected, inputs);
        actual = step(net, actual, inputs);
    }
    const std::size_t neuron = net.neuron_index(found.neuron);
    return found.expected != found.actual && expected[neuron] == found.expected &&
           actual[neuron] == found.actual;
}

}  // namespace satlin::testing
