#include "satlin/net/step.hpp"

#include "ir/curve.hpp"
#include "ir/operations.hpp"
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

Rational evaluate(const Net& net, const Let& let, const std::vector<Rational>& signals) {
    if (!let.has_operands()) {
        Rational sum = evaluate(net, let.form, signals);
        if (let.operation == Operation::curve) return curve_at(let.curve, sum);
        if (let.operation == Operation::clamp) return saturate(sum);
        return sum;
    }
    const Rational& right = signals[net.slot(let.right())];
    if (let.operation == Operation::quotient && right == 0) {
        throw FaultError("'{}' divides by '{}', which is zero", let.name, net.name(let.right()));
    }
    return apply(let.operation, signals[net.slot(let.left())], right);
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
    Bits held = 0;
    for (const Let& let : net.lets) {
        signals.push_back(evaluate(net, let, signals));
        if (let.operation != Operation::sum) hold_bits(held, size_in_bits(signals.back()));
    }
    return signals;
}

State step(const Net& net, const State& state, std::span<const Rational> inputs) {
    return next_state(net, signal_values(net, state, inputs));
}

State next_state(const Net& net, const std::vector<Rational>& signals) {
    State next;
    next.reserve(net.neurons.size());
    Bits held = 0;
    for (const Neuron& neuron : net.neurons) {
        next.push_back(saturate(evaluate(net, neuron.form, signals)));
        hold_bits(held, size_in_bits(next.back()));
    }
    return next;
}

bool is_halted(const Net& net, const State& state) {
    return net.halt && state[*net.halt] == 1;
}

}  // namespace satlin
