#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/machine/reading.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// Compares a net's verdicts with the machine's interpreter, on `given` if it is not empty, on all
/// short words and on samples of longer ones. At best that is `tested`.
CheckResult check_reading(const ReadingMachine& machine, const Net& net, const Word& given = {},
                          const CheckLimits& limits = {});

}  // namespace satlin
