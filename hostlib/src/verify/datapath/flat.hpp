#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

// Proofs about a well-formed Datapath with no tails, which list no states. They throw Gap.

/// The Datapath drops no bit of `net` and overflows no sum, and refuses none of its first `ticks`.
/// Returns whether it may refuse a later one.
bool prove_exact(const Net& net, const Datapath& datapath, std::uint64_t ticks);

/// The Datapath has its plan's weights, widths and tables, and overflows no sum. That a neuron
/// stays below 1 is taken from the plan.
void prove_truncated(const Datapath& datapath);

}  // namespace satlin::checking
