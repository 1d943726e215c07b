#pragma once

#include "backend/verilog/user_module.hpp"
#include "satlin/check/verdict.hpp"

namespace satlin {

struct ModuleResult : CheckResult {
    /// With a counterexample: the module's ports and the words that were due, clock by clock, as
    /// VCD.
    std::string waveform;
};

/// Checks a module that has the core's ports against the Datapath's checker, whatever is inside it
/// and whatever its latency. Random runs come first, and then bounded model checking for `clocks`
/// after the first reset, by default enough for 16 ticks. So the verdict is at best `bounded`.
/// Throws InputError, with a file and a line, if the module cannot be read or has other ports.
ModuleResult check_module(const Datapath& datapath, const verilog::UserModule& module,
                          const CheckLimits& limits, std::optional<std::uint64_t> clocks = {});

}  // namespace satlin
