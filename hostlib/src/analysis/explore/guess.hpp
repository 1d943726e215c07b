#pragma once

#include "ir/tick_graph.hpp"

namespace satlin::exploring {

/// The graph of a dyadic, first-order net with no claims, if claims can be guessed that the proof
/// accepts. It is for running on the host: it gives no widths, and no way to build the tails.
std::optional<TickGraph> guess_graph(Net net, const Range& input_range);

}  // namespace satlin::exploring
