#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

/// The most transitions that the subset construction may make.
inline constexpr std::size_t max_subset_transitions = 200'000;

/// Whether it has no stack, each label is one symbol, and no state has a label twice.
bool is_dfa(const Automaton& automaton);

/// A DFA for a finite automaton's language: the automaton itself if it is one, or else one whose
/// states are named after sets of its states. Nothing if it has a stack, or the DFA is too large.
std::optional<Automaton> determinise(const Automaton& automaton);

/// A DFA's next state, by state and symbol.
using Transitions = std::vector<std::vector<std::optional<StateId>>>;
Transitions transitions_of(const Automaton& dfa);

}  // namespace satlin
