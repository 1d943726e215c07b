#pragma once

#include <map>
#include <span>

#include "precision/explore/known_top.hpp"

namespace satlin::checking {

using exploring::Bounds;
using exploring::Fixed;
using exploring::KnownTop;

/// The neurons that are not 0, ascending.
using Values = std::vector<std::pair<std::uint32_t, Fixed>>;

/// Every sum of a net, in a state whose stacks are unknowns. Sums are numbered by Net::slot.
class AffineSums {
public:
    explicit AffineSums(const Net& net);

    /// Starts afresh from a state in which no neuron holds a stack.
    void set(std::span<const Fixed> inputs, const Values& values);
    /// Adds `share` * (stack - `rest`) to a neuron.
    void hold(std::size_t stack, std::uint32_t neuron, Fixed share, Fixed rest);

    /// How much a sum grows with a stack.
    Fixed slope(std::size_t slot, std::size_t stack) const {
        return slopes_[stack] == nullptr ? 0 : (*slopes_[stack])[slot];
    }
    Bounds bounds(std::size_t slot, std::span<const KnownTop> tops) const;

private:
    void send(std::size_t slot, Fixed amount, std::vector<Fixed>& sums) const;
    void send_lets(std::vector<Fixed>& sums) const;

    std::size_t first_neuron_;
    std::size_t first_let_;
    std::vector<std::vector<std::pair<std::uint32_t, Fixed>>> readers_;
    std::vector<Fixed> biases_;
    /// By holder, whose share never changes.
    std::map<std::uint32_t, std::vector<Fixed>> known_slopes_;

    std::vector<Fixed> constants_;
    /// By stack; null if no neuron holds it.
    std::vector<const std::vector<Fixed>*> slopes_;
};

}  // namespace satlin::checking
