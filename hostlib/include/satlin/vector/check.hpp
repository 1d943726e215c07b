#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/vector/compile.hpp"

namespace satlin {

/// Tests the exact net against the interpreter after every step, from the input in the net's
/// initial state. An overflow agrees if the interpreter needs longer registers there too. The test
/// ends where `is_long_trial` says, or when half of the time is used.
CheckResult check_vector(const VectorProgram& program, const VectorNet& compiled,
                         const CheckLimits& limits = {});

}  // namespace satlin
