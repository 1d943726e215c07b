#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// Checks a Datapath against the net that it was made from, for every signal in range.
///
/// With an exact plan: every neuron equals the net's at every tick taken, every sum fits its
/// format, and no tick is refused within the plan's cells and ticks. With a rounded plan: the
/// Datapath computes the plan's net, truncated as the plan says, and a search finds no error above
/// the plan's bound. docs/checking.md has the methods.
CheckResult check_datapath(const Net& source, const Datapath& datapath,
                           const CheckLimits& limits = {});

}  // namespace satlin
