#include <algorithm>

#include "analysis/higher_order/analysis.hpp"

namespace satlin::higher_order {
namespace {

bool is_single_bit(const Rational& value) {
    return value == 0 || is_power_of_two(abs(value));
}

/// Finds the signals that are always zero, or plus or minus a power of two. It takes all to be,
/// and drops each whose equation does not keep it so, which is a proof by induction on ticks.
class SingleBits {
public:
    SingleBits(const Net& net, const Sets& sets)
        : net_(net), sets_(sets), holds_(net.slots(), true), readers_(net.slots()) {
        for (std::size_t i = 0; i < net.inputs.size(); ++i) {
            holds_[i] = sets[i].has_only_single_bits();
        }
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            add(neuron_signal(i), net.neurons[i].form);
        }
        for (std::size_t i = 0; i < net.lets.size(); ++i) add(let_signal(i), net.lets[i].form);
        while (!waiting_.empty()) {
            const Signal signal = waiting_.back();
            waiting_.pop_back();
            const std::size_t slot = net.slot(signal);
            if (!holds_[slot] || sets[slot].has_only_single_bits() || is_kept(signal)) continue;
            holds_[slot] = false;
            waiting_.insert(waiting_.end(), readers_[slot].begin(), readers_[slot].end());
        }
    }

    bool holds(Signal signal) const { return holds_[net_.slot(signal)]; }

private:
    void add(Signal signal, const Form& form) {
        waiting_.push_back(signal);
        for (const Term& term : form.terms) readers_[net_.slot(term.source)].push_back(signal);
    }

    bool is_kept(const Form& form) const {
        if (form.terms.empty()) return is_single_bit(form.bias);
        return form.bias == 0 && form.terms.size() == 1 &&
               is_single_bit(form.terms.front().weight) && holds(form.terms.front().source);
    }

    /// A negative power of two has endless ones above it.
    bool is_mask(Signal signal) const {
        return holds(signal) && sets_[net_.slot(signal)].parts.front().low.at >= 0;
    }

    bool is_kept(Signal signal) const {
        if (signal.kind == Signal::Kind::neuron) {
            const Neuron& neuron = net_.neurons[signal.index];
            return is_single_bit(neuron.init) && is_kept(neuron.form);
        }
        const Let& let = net_.lets[signal.index];
        if (!let.has_operands()) return is_kept(let.form);
        if (let.operation == Operation::bitwise_and)
            return is_mask(let.left()) || is_mask(let.right());
        return holds(let.left()) && holds(let.right());
    }

    const Net& net_;
    const Sets& sets_;
    /// By slot.
    std::vector<bool> holds_;
    std::vector<std::vector<Signal>> readers_;
    std::vector<Signal> waiting_;
};

}  // namespace

std::vector<bool> divides_by_single_bits(const Net& net, const Sets& sets) {
    const SingleBits single_bits(net, sets);
    std::vector<bool> divides(net.lets.size());
    for (std::size_t i = 0; i < divides.size(); ++i) {
        const Let& let = net.lets[i];
        divides[i] = let.operation == Operation::quotient && single_bits.holds(let.right());
    }
    return divides;
}

}  // namespace satlin::higher_order
