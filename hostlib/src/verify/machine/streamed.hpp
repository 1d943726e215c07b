#pragma once

#include "verify/machine/trial.hpp"

namespace satlin::proof {

/// A streamed net has no stack, so the pairs of its states and the automaton's can be listed,
/// breadth first. That is a proof, or else gives a shortest word on which the net goes wrong.
CheckResult check_streamed(const Pair& pair, const CheckLimits& limits);

}  // namespace satlin::proof
