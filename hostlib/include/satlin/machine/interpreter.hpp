#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

/// Whether a run can ever have a choice of rules, or reads the guess line.
bool is_nondeterministic(const Machine& machine);

/// Where each rule that applies leads. There is nowhere to go once the run has ended, which for
/// an automaton includes being in an accepting state with all of the input read.
std::vector<Configuration> successors(const Machine& machine, const Configuration& configuration);

/// Runs the machine directly, with no net: the oracle for the constructions.
///
/// All paths of a nondeterministic machine are followed, breadth first. The result is the end of
/// a shortest accepting path; or else it is `halted` only if every path has ended or repeated.
Snapshot interpret(const Machine& machine, const MachineInput& input, std::uint64_t max_steps);

}  // namespace satlin
