#include "verify/datapath/affine_sums.hpp"

namespace satlin::checking {

using exploring::plus;
using exploring::times;

AffineSums::AffineSums(const Net& net)
    : first_neuron_(net.slot(neuron_signal(0))),
      first_let_(net.slot(let_signal(0))),
      readers_(net.slots()),
      bases_(first_neuron_),
      hub_values_(net.slots()),
      received_(net.slots()),
      is_touched_(net.slots()),
      rests_(net.stacks.size()),
      slopes_(net.stacks.size()) {
    const auto add = [&](const Form& form) {
        for (const Term& term : form.terms) {
            readers_[net.slot(term.source)].emplace_back(bases_.size(),
                                                         exploring::to_fixed(term.weight));
        }
        bases_.emplace_back(exploring::to_fixed(form.bias), Values{});
    };
    for (const Neuron& neuron : net.neurons) add(neuron.form);
    for (const Let& let : net.lets) add(let.form);
    find_hubs(net);
}

void AffineSums::find_hubs(const Net& net) {
    constexpr std::size_t many_readers = 16;
    std::vector<bool> has_slope(net.slots());
    for (const StackClaim& claim : net.stacks) {
        for (const std::size_t copy : claim.copies) has_slope[first_neuron_ + copy] = true;
    }
    for (std::uint32_t slot = 0; slot < net.slots(); ++slot) {
        const bool is_let = slot >= first_let_;
        if (is_let && bases_[slot] != Base{}) busy_lets_.push_back(slot);
        is_hub_.push_back(slot < first_neuron_ || has_slope[slot] ||
                          (is_let && readers_[slot].size() > many_readers));
        if (!is_hub_.back()) continue;
        for (const auto& [reader, weight] : readers_[slot]) {
            bases_[reader].second.emplace_back(slot, weight);
            if (has_slope[slot] && reader >= first_let_) has_slope[reader] = true;
        }
    }
}

void AffineSums::touch(std::uint32_t slot) {
    if (is_touched_[slot]) return;
    is_touched_[slot] = true;
    touched_.push_back(slot);
    if (slot >= first_let_) waiting_lets_.push(slot);
}

void AffineSums::send(std::uint32_t slot, Fixed value) {
    if (value == 0) return;
    if (is_hub_[slot]) {
        hub_values_[slot] = value;
        active_hubs_.push_back(slot);
        return;
    }
    for (const auto& [reader, weight] : readers_[slot]) {
        touch(reader);
        received_[reader] = plus(received_[reader], times(weight, value));
    }
}

Fixed AffineSums::base_value(std::size_t slot) const {
    Fixed sum = bases_[slot].first;
    for (const auto& [hub, weight] : bases_[slot].second)
        sum = plus(sum, times(weight, hub_values_[hub]));
    return sum;
}

void AffineSums::set(std::span<const Fixed> inputs, const Values& values) {
    for (const std::uint32_t slot : touched_) {
        is_touched_[slot] = false;
        received_[slot] = 0;
    }
    touched_.clear();
    for (const std::uint32_t slot : active_hubs_) hub_values_[slot] = 0;
    active_hubs_.clear();
    std::fill(slopes_.begin(), slopes_.end(), nullptr);

    for (const std::uint32_t slot : busy_lets_) touch(slot);
    for (std::uint32_t i = 0; i < inputs.size(); ++i) send(i, inputs[i]);
    for (const auto& [neuron, value] : values) send(first_neuron_ + neuron, value);
    while (!waiting_lets_.empty()) {
        const std::uint32_t slot = waiting_lets_.top();
        waiting_lets_.pop();
        send(slot, plus(base_value(slot), received_[slot]));
    }
}

std::vector<Fixed> AffineSums::slopes_of(std::uint32_t neuron, Fixed share) const {
    if (!is_hub_[first_neuron_ + neuron]) throw std::logic_error("only a copy holds a stack");
    std::vector<Fixed> slopes(bases_.size());
    const auto pass_on = [&](std::size_t slot, Fixed slope) {
        for (const auto& [reader, weight] : readers_[slot])
            slopes[reader] = plus(slopes[reader], times(weight, slope));
    };
    pass_on(first_neuron_ + neuron, share);
    for (std::size_t slot = first_let_; slot < slopes.size(); ++slot) pass_on(slot, slopes[slot]);
    return slopes;
}

void AffineSums::hold(std::size_t stack, std::uint32_t neuron, Fixed share, Fixed rest) {
    std::vector<Fixed>& slopes = known_slopes_[neuron];
    if (slopes.empty()) slopes = slopes_of(neuron, share);
    slopes_[stack] = &slopes;
    rests_[stack] = rest;
}

Bounds AffineSums::bounds(std::size_t slot, std::span<const KnownTop> tops) const {
    return bounds_from(plus(base_value(slot), received_[slot]), slot, tops);
}

Bounds AffineSums::base_bounds(std::size_t slot, std::span<const KnownTop> tops) const {
    return bounds_from(base_value(slot), slot, tops);
}

Bounds AffineSums::bounds_from(Fixed constant, std::size_t slot,
                               std::span<const KnownTop> tops) const {
    Bounds range{constant, constant};
    for (std::size_t s = 0; s < tops.size(); ++s) {
        const Fixed gain = slope(slot, s);
        if (gain == 0) continue;
        const Fixed offset = times(gain, -rests_[s]);
        const Fixed at_least = plus(offset, times(gain, tops[s].prefix));
        const Fixed at_most = plus(offset, times(gain, tops[s].prefix + tops[s].spread()));
        range.low = plus(range.low, std::min(at_least, at_most));
        range.high = plus(range.high, std::max(at_least, at_most));
        // The unknown digits never add up to a whole place.
        if (at_most > at_least) range.reaches_high = false;
    }
    return range;
}

}  // namespace satlin::checking
