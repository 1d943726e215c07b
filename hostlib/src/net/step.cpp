#include "satlin/net/step.hpp"

#include "satlin/net/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Rational evaluate(const Net& net, const Form& form, const std::vector<Rational>& signals) {
    Rational sum = form.bias;
    for (const Term& term : form.terms) {
        const Rational& value = signals[net.slot(term.source)];
        if (value != 0) sum += term.weight * value;
    }
    return sum;
}

std::vector<Rational> signal_values(const Net& net, const State& state,
                                    std::span<const Rational> inputs) {
    if (inputs.size() != net.inputs.size() || state.size() != net.neurons.size()) {
        throw InputError("the net has {} inputs and {} neurons, but {} and {} values were given",
                         net.inputs.size(), net.neurons.size(), inputs.size(), state.size());
    }
    std::vector<Rational> signals;
    signals.reserve(net.slots());
    signals.insert(signals.end(), inputs.begin(), inputs.end());
    signals.insert(signals.end(), state.begin(), state.end());
    for (const Let& let : net.lets) {
        signals.push_back(let.operation == Operation::sum
                              ? evaluate(net, let.form, signals)
                              : apply(let.operation, signals[net.slot(let.left())],
                                      signals[net.slot(let.right())]));
    }
    return signals;
}

State step(const Net& net, const State& state, std::span<const Rational> inputs) {
    const std::vector<Rational> signals = signal_values(net, state, inputs);
    State next;
    next.reserve(state.size());
    for (const Neuron& neuron : net.neurons) {
        next.push_back(saturate(evaluate(net, neuron.form, signals)));
    }
    return next;
}

bool is_halted(const Net& net, const State& state) {
    return net.halt && state[*net.halt] == 1;
}

}  // namespace satlin
