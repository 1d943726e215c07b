#pragma once

#include "satlin/machine/reading.hpp"
#include "satlin/run/word_lines.hpp"
#include "verify/machine/induction.hpp"

namespace satlin::proof {

// If the deadline passes, the results of these mean nothing.

/// Proves that `net` gives the machine's answer to every word on its lines, and then rests. It has
/// the neurons of `compiled.net` first, which only suggests where the stacks are.
Induction prove_on_lines(const CompiledMachine& compiled, const Net& net,
                         const CheckLimits& limits);

/// The same for a machine that reads its word. The net's stack claims suggest the invariant.
Induction prove_reading(const ReadingMachine& machine, const Net& net, const WordLines& lines,
                        const CheckLimits& limits);

/// The result of one of these proofs that went through.
CheckResult proved_on_lines(const Induction& induction, bool guesses = false);

}  // namespace satlin::proof
