#pragma once

#include "verify/module/module.hpp"
#include "verify/rtl/circuit.hpp"

namespace satlin::checking {

/// One of a bench's outputs, as bench.hpp lists them.
inline Integer shown(const Circuit& bench, const std::string& name) {
    return bench.value("shown_" + name);
}

/// Replays a run of a bench, given as each clock's inputs, and reports its first fault. If it has
/// none, the module is taken to hang at its end.
ModuleResult report_run(const Datapath& datapath, Circuit& bench,
                        std::span<const std::string> inputs);

}  // namespace satlin::checking
