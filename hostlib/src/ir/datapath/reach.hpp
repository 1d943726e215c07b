#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// The numbers in a list that are not 0, each after its place; ascending.
using SparseList = std::vector<std::pair<std::uint32_t, std::int64_t>>;

/// One state with one choice of inputs.
struct PossibleTick {
    /// By slot: inputs, and registers with their live bits above them.
    SparseList signals;
    /// By register: the clamped sum, or -1 for a copy whose sum is negative.
    SparseList sums;
};

/// Every tick that can follow reset, and perhaps more: a fill may bring any digit that the tail
/// has ever held. Gives nothing if they are too many. Sums must fit 48 bits, and drop none.
std::optional<std::vector<PossibleTick>> possible_ticks(const Datapath& datapath);

}  // namespace satlin
