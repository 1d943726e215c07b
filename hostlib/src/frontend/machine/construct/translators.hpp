#pragma once

#include <deque>
#include <map>

#include "satlin/construct/translation.hpp"

namespace satlin {

/// Builds a Translation, and keeps its list of landmarks as long as its list of nodes.
class Draft {
public:
    /// Declares the machine's stacks and outputs.
    explicit Draft(const Machine& machine);

    StackProgram& program() { return made_.program; }
    Correspondence& correspondence() { return made_.correspondence; }
    const std::string& state_name(StateId state) const { return states_[state].name; }

    NodeId mark(NodeId id, const Landmark& landmark);
    /// A node that ends a step. It halts, and so reads nothing, if the landmark's state does.
    NodeId add_landmark(std::string name, Landmark landmark, Read read);
    /// The halting node for a machine that is stuck in `state`, with its heads on the right halves.
    NodeId stop(StateId state, bool accepted);

    Translation finish(NodeId start) &&;

private:
    std::vector<MachineState> states_;
    Translation made_;
    std::map<std::pair<StateId, bool>, NodeId> stops_;
};

/// The input on which a streamed automaton reads. Its value 1 is past every symbol's index.
Input symbol_input(const Automaton& automaton);

/// The first two are for deterministic machines.
Translation translate_one_tape(const TuringMachine& machine, Draft draft);
Translation translate_dfa(const Automaton& dfa, Draft draft);
Translation translate_general(const Machine& machine);

}  // namespace satlin
