#include "run/sparse_stepper.hpp"

#include <cmath>

#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Far above the relative error of a sum of `max_signals` rounded products.
constexpr double relative_margin = 1e-6;

/// NaN for a number so large or small that products of two could overflow or vanish. Every
/// comparison with NaN is false, which sends the neuron to the exact sum.
double rough(const Rational& value) {
    if (value == 0) return 0;
    const Bits exponent = bit_length(value.get_num()) - bit_length(value.get_den());
    return std::abs(exponent) > 400 ? std::nan("") : value.get_d();
}

}  // namespace

SparseState to_sparse(const State& state) {
    SparseState sparse;
    for (std::size_t neuron = 0; neuron < state.size(); ++neuron) {
        if (state[neuron] != 0) sparse.emplace_back(neuron, state[neuron]);
    }
    return sparse;
}

State to_dense(const SparseState& sparse, std::size_t neurons) {
    State state(neurons);
    for (const auto& [neuron, value] : sparse) state[neuron] = value;
    return state;
}

SparseStepper::SparseStepper(const Net& net)
    : net_(net), values_(net.slots()), rough_(net.slots()) {
    for (const Neuron& neuron : net.neurons) {
        RoughForm& form = neurons_.emplace_back(RoughForm{rough(neuron.form.bias)});
        for (const Term& term : neuron.form.terms) {
            form.terms.emplace_back(net.slot(term.source), rough(term.weight));
        }
    }
}

void SparseStepper::set(std::size_t slot, const Rational& value) {
    values_[slot] = value;
    rough_[slot] = rough(value);
}

bool SparseStepper::may_be_positive(const RoughForm& form) const {
    double sum = form.bias;
    double magnitude = std::abs(form.bias);
    for (const auto& [slot, weight] : form.terms) {
        sum += weight * rough_[slot];
        magnitude += std::abs(weight * rough_[slot]);
    }
    return !(sum + relative_margin * magnitude <= 0);
}

SparseState SparseStepper::step(const SparseState& state, std::span<const Rational> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) set(i, inputs[i]);
    for (const auto& [neuron, value] : state) set(net_.slot(neuron_signal(neuron)), value);
    const auto clear = [&] {
        for (const auto& entry : state) set(net_.slot(neuron_signal(entry.first)), 0);
    };
    try {
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            set(net_.slot(let_signal(i)), evaluate(net_, net_.lets[i], values_));
        }
    } catch (const FaultError&) {
        clear();
        throw;
    }
    SparseState next;
    for (std::size_t neuron = 0; neuron < neurons_.size(); ++neuron) {
        if (!may_be_positive(neurons_[neuron])) continue;
        const Rational sum = evaluate(net_, net_.neurons[neuron].form, values_);
        if (sum > 0) next.emplace_back(neuron, saturate(sum));
    }
    clear();
    return next;
}

}  // namespace satlin
