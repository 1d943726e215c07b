#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

/// Looks for a run in which a well-formed Datapath leaves `net`, or its plan's truncated net if the
/// plan is rounded. For a sum that overflows, the values are its total and what its format keeps.
std::optional<Counterexample> find_witness(const Net& net, const Datapath& datapath,
                                           const CheckLimits& limits);

}  // namespace satlin::checking
