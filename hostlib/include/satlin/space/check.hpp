#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/machine/reading.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// Proves that a net gives the machine's verdict on every word. Failing that, it compares the net
/// with the interpreter on `given`, if that is not empty, on all short words and on longer samples.
CheckResult check_reading(const ReadingMachine& machine, const Net& net, const Word& given = {},
                          const CheckLimits& limits = {});

}  // namespace satlin
