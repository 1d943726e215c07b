#include "check/datapath/affine_sums.hpp"

namespace satlin::checking {

using exploring::plus;
using exploring::times;

AffineSums::AffineSums(const Net& net)
    : first_neuron_(net.slot(neuron_signal(0))),
      first_let_(net.slot(let_signal(0))),
      readers_(net.slots()),
      biases_(first_neuron_),
      slopes_(net.stacks.size()) {
    const auto add = [&](const Form& form) {
        for (const Term& term : form.terms) {
            readers_[net.slot(term.source)].emplace_back(biases_.size(),
                                                         exploring::to_fixed(term.weight));
        }
        biases_.push_back(exploring::to_fixed(form.bias));
    };
    for (const Neuron& neuron : net.neurons) add(neuron.form);
    for (const Let& let : net.lets) add(let.form);
}

void AffineSums::send(std::size_t slot, Fixed amount, std::vector<Fixed>& sums) const {
    if (amount == 0) return;
    for (const auto& [reader, weight] : readers_[slot]) {
        sums[reader] = plus(sums[reader], times(weight, amount));
    }
}

void AffineSums::send_lets(std::vector<Fixed>& sums) const {
    for (std::size_t slot = first_let_; slot < sums.size(); ++slot) send(slot, sums[slot], sums);
}

void AffineSums::set(std::span<const Fixed> inputs, const Values& values) {
    constants_ = biases_;
    for (std::size_t i = 0; i < inputs.size(); ++i) send(i, inputs[i], constants_);
    for (const auto& [neuron, value] : values) send(first_neuron_ + neuron, value, constants_);
    send_lets(constants_);
    std::fill(slopes_.begin(), slopes_.end(), nullptr);
}

void AffineSums::hold(std::size_t stack, std::uint32_t neuron, Fixed share, Fixed rest) {
    const auto [entry, is_new] = known_slopes_.try_emplace(neuron, biases_.size());
    std::vector<Fixed>& slopes = entry->second;
    if (is_new) {
        send(first_neuron_ + neuron, share, slopes);
        send_lets(slopes);
    }
    slopes_[stack] = &slopes;
    for (std::size_t slot = 0; rest != 0 && slot < slopes.size(); ++slot) {
        if (slopes[slot] != 0)
            constants_[slot] = plus(constants_[slot], times(slopes[slot], -rest));
    }
}

Bounds AffineSums::bounds(std::size_t slot, std::span<const KnownTop> tops) const {
    Bounds range{constants_[slot], constants_[slot]};
    for (std::size_t s = 0; s < tops.size(); ++s) {
        const Fixed gain = slope(slot, s);
        if (gain == 0) continue;
        const Fixed at_least = times(gain, tops[s].prefix);
        const Fixed at_most = times(gain, tops[s].prefix + tops[s].spread());
        range.low = plus(range.low, std::min(at_least, at_most));
        range.high = plus(range.high, std::max(at_least, at_most));
        // The unknown digits never add up to a whole place.
        if (at_most > at_least) range.reaches_high = false;
    }
    return range;
}

}  // namespace satlin::checking
