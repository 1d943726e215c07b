#pragma once

#include <functional>

#include "backend/host/symbol_stack.hpp"

namespace satlin::host {

/// Where a run through a TickGraph has got to.
struct GraphRun {
    Cursor* cursors = nullptr;
    /// The arm that each input selects.
    const std::uint32_t* input_arms = nullptr;
    std::uint64_t ticks_left = 0;
    std::uint32_t node = 0;
};

/// Takes some ticks, perhaps none, from a run whose cursors are all in bounds. It stops at a halted
/// node, and before a tick that would begin with a cursor out of bounds.
using GraphRunner = std::function<void(GraphRun&)>;

/// The graph as machine code, with a jump for each branch: quickest while the processor can
/// predict them. Empty if there can be no such code. `reach` is as in SymbolStack.
GraphRunner compile_graph(const TickGraph& graph, std::ptrdiff_t reach);

/// The graph as a table with no jumps to mispredict, small enough to stay in cache. It has the
/// nodes that push at most one symbol and pop at most one, and is empty unless most do.
GraphRunner tabulate_graph(const TickGraph& graph);

}  // namespace satlin::host
