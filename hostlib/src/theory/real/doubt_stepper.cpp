#include "theory/real/doubt_stepper.hpp"

#include <algorithm>
#include <numeric>

#include "satlin/support/error.hpp"

namespace satlin {

namespace {

constexpr Bits kept_exact_bits = 4096;

}  // namespace

Enclosures exactly(std::span<const Rational> values) {
    Enclosures enclosures;
    enclosures.reserve(values.size());
    for (const Rational& value : values) enclosures.push_back({value});
    return enclosures;
}

DoubtStepper::DoubtStepper(const RealNet& net, const DigitCounts& digits)
    : net_(&net), lets_(net.outline().lets.size()), next_(net.outline().neurons.size()) {
    for (std::size_t i = 0; i < lets_.size(); ++i) {
        const std::optional<std::size_t> index = net.weight_at(i);
        has_products_ = has_products_ || net.outline().lets[i].operation == Operation::product;
        if (!index) continue;
        const RealWeight& weight = net.weights()[*index];
        const std::size_t count = digits.at(*index);
        // The tail may be all zeros, so that the doubt covers longer truncations too.
        lets_[i] = {weight.padded_prefix(count), 0, {0, weight.tail(count)}};
        precision_ = std::max(precision_, bit_length(lets_[i].error.high.get_den()));
    }
}

const Enclosure& DoubtStepper::read(Signal signal, const Enclosures& state,
                                    const Enclosures& inputs) const {
    if (signal.kind == Signal::Kind::input) return inputs[signal.index];
    return signal.kind == Signal::Kind::neuron ? state[signal.index] : lets_[signal.index];
}

void DoubtStepper::evaluate(Enclosure& sum, const Form& form, const Enclosures& state,
                            const Enclosures& inputs) const {
    sum.set_exact(form.bias);
    for (const Term& term : form.terms) sum.add(term.weight, read(term.source, state, inputs));
}

bool DoubtStepper::sums(Enclosures& state, const Enclosures& inputs) {
    const Net& net = net_->outline();
    for (std::size_t i = 0; i < lets_.size(); ++i) {
        const Let& let = net.lets[i];
        if (net_->weight_at(i)) continue;
        if (let.operation == Operation::sum) {
            evaluate(lets_[i], let.form, state, inputs);
            continue;
        }
        std::optional<Enclosure> result = enclose(let.operation, read(let.left(), state, inputs),
                                                  read(let.right(), state, inputs));
        if (!result) return false;
        lets_[i] = std::move(*result);
        lets_[i].shorten(precision_);
    }
    for (std::size_t i = 0; i < next_.size(); ++i) {
        evaluate(next_[i], net.neurons[i].form, state, inputs);
    }
    state.swap(next_);
    return true;
}

bool DoubtStepper::tick(Enclosures& state, const Enclosures& inputs) {
    if (!sums(state, inputs)) return false;
    for (Enclosure& neuron : state) {
        neuron.saturate();
        neuron.shorten(precision_);
        // A product can double an exact value's length at every tick.
        if (has_products_) neuron.blur(precision_ + kept_exact_bits);
    }
    return true;
}

Watch::Watch(const Net& net, const Tolerance& tolerance)
    : neurons_(tolerance.watched.empty() ? net.outputs : tolerance.watched),
      allowed_(tolerance.digits ? 1 : tolerance.error) {
    if (tolerance.error < 0) throw InputError("the error allowed cannot be negative");
    if (neurons_.empty()) {
        neurons_.resize(net.neurons.size());
        std::iota(neurons_.begin(), neurons_.end(), 0);
    }
    if (net.halt) neurons_.push_back(*net.halt);
}

bool Watch::passes(const Enclosures& state, Rational& worst) const {
    for (const std::size_t neuron : neurons_) {
        if (!state.at(neuron).has_error()) continue;
        worst = std::max(worst, saturate(state[neuron].doubt()));
    }
    return worst <= allowed_;
}

}  // namespace satlin
