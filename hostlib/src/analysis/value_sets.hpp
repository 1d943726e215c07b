#pragma once

#include <optional>
#include <vector>

#include "satlin/net/net.hpp"

namespace satlin {

/// What is proved of one neuron at every tick, the first included, for every input sequence.
struct NeuronValues {
    /// Holds the neuron's value.
    Range range;
    /// Holds its sum, cut to [-1, 2].
    Range sum;
    /// Every value has at most this many binary places. None if no such limit was found.
    std::optional<Bits> fraction_bits;
    /// False if the neuron is proved to stay below 1.
    bool reaches_one = true;
    /// Bounds the value's magnitude. It may be infinite for a let.
    double magnitude = 1;
    bool may_be_zero = true;

    bool is_boolean() const { return fraction_bits == 0; }
    /// False if the sum is proved to stay in [0, 1].
    bool saturates() const { return sum.low < 0 || sum.high > 1; }
};

/// Abstract interpretation of `net` from its initial state, with every input on its grid and in
/// `input_range`, for `ticks` or for ever. Each signal is a union of a few intervals, so the gaps
/// of a Cantor set are seen; how signals vary together is not. Takes near-linear time.
std::vector<NeuronValues> value_sets(const Net& net, const Range& input_range = {},
                                     std::optional<std::uint64_t> ticks = {});

/// The same for every neuron and then every let. A let's range is cut to [-1, 2], as sums are.
std::vector<NeuronValues> node_values(const Net& net, const Range& input_range,
                                      std::optional<std::uint64_t> ticks);

}  // namespace satlin
