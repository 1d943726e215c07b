#pragma once

#include "analysis/error/system.hpp"

namespace satlin::error_bounds {

/// Inequalities between magnitudes: node(t) <= the sum over its edges of gain * from(t - lag),
/// where everything is 0 before tick 0. For a system of n neurons, nodes 0 to n - 1 are the noises
/// and have no edges, nodes n to 2n - 1 are the errors, and any others are helpers. An edge with no
/// lag comes from an earlier node.
struct Edge {
    std::uint32_t from;
    std::uint32_t lag;
    double gain;
};
using Majorant = std::vector<std::vector<Edge>>;

/// Solves the inequalities tick by tick where that is affordable and pays, and otherwise finds
/// bounds that hold at every tick or grow geometrically. The Gain gets the first
/// name in the first case, and the second name otherwise.
Gain solve(Majorant majorant, const ErrorSystem& system, std::string stepped_method,
           std::string steady_method);

}  // namespace satlin::error_bounds
