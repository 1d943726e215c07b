#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin {

/// What make_plan gives for an exact plan's net and conditions, but with these cells. It keeps the
/// tick graph, which is most of the work.
Plan with_cells(Plan plan, std::uint64_t cells);

/// Likewise with this horizon, and the cells that it can fill.
Plan with_ticks(Plan plan, std::uint64_t ticks);

}  // namespace satlin
