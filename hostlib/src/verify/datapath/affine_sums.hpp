#pragma once

#include <map>
#include <queue>
#include <span>

#include "analysis/explore/known_top.hpp"

namespace satlin::checking {

using exploring::Bounds;
using exploring::Fixed;
using exploring::KnownTop;

/// The neurons that are not 0, ascending.
using Values = std::vector<std::pair<std::uint32_t, Fixed>>;

/// Every sum of a net, as an affine function of its stacks. Sums are numbered by Net::slot.
///
/// The cost follows the signals that are not 0. Each adds its value to the sums that read it, which
/// are then called touched. The exceptions are the hubs, which sums fetch for themselves: the
/// inputs, the stacks' copies, the lets that read a copy, and the lets that many sums read. So sums
/// with the same bias and weights on the hubs are equal unless they are touched.
class AffineSums {
public:
    /// A sum's bias, and its weights on hubs by slot.
    using Base = std::pair<Fixed, Values>;

    explicit AffineSums(const Net& net);

    /// Starts afresh from a state in which no neuron holds a stack.
    void set(std::span<const Fixed> inputs, const Values& values);
    /// Adds `share` * (stack - `rest`) to a neuron, which must be one of the stack's copies.
    void hold(std::size_t stack, std::uint32_t neuron, Fixed share, Fixed rest);

    /// How much a sum grows with a stack.
    Fixed slope(std::size_t slot, std::size_t stack) const {
        return slopes_[stack] == nullptr ? 0 : (*slopes_[stack])[slot];
    }
    Bounds bounds(std::size_t slot, std::span<const KnownTop> tops) const;

    const Base& base(std::size_t slot) const { return bases_[slot]; }
    /// The bounds that a sum would have if it were not touched.
    Bounds base_bounds(std::size_t slot, std::span<const KnownTop> tops) const;
    /// In no order.
    const std::vector<std::uint32_t>& touched() const { return touched_; }

private:
    void find_hubs(const Net& net);
    void touch(std::uint32_t slot);
    void send(std::uint32_t slot, Fixed value);
    Fixed base_value(std::size_t slot) const;
    Bounds bounds_from(Fixed constant, std::size_t slot, std::span<const KnownTop> tops) const;
    std::vector<Fixed> slopes_of(std::uint32_t neuron, Fixed share) const;

    std::size_t first_neuron_;
    std::size_t first_let_;
    // By slot.
    std::vector<Values> readers_;
    std::vector<Base> bases_;
    std::vector<bool> is_hub_;
    /// The lets whose base is not just 0.
    std::vector<std::uint32_t> busy_lets_;
    /// By copy: every sum's slope while that copy holds the stack, which never changes.
    std::map<std::uint32_t, std::vector<Fixed>> known_slopes_;

    // By slot: what each hub is, and what each sum was sent.
    std::vector<Fixed> hub_values_;
    std::vector<Fixed> received_;
    std::vector<bool> is_touched_;
    std::vector<std::uint32_t> touched_;
    std::vector<std::uint32_t> active_hubs_;
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> waiting_lets_;
    /// By stack.
    std::vector<Fixed> rests_;
    /// By stack; null if no neuron holds it.
    std::vector<const std::vector<Fixed>*> slopes_;
};

}  // namespace satlin::checking
