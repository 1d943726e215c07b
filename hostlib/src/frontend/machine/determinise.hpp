#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

/// The most states times symbols of a DFA that the subset construction makes.
inline constexpr std::size_t max_subset_transitions = 200'000;

/// Whether it has no stack, and each label is one symbol.
bool is_letterwise(const Automaton& automaton);
/// Whether, besides, no state has a label twice.
bool is_dfa(const Automaton& automaton);

/// A letterwise automaton for the same language. It has the same states, and then one for each
/// place inside a longer label. Nothing if it has a stack, or would have millions of rules.
std::optional<Automaton> letterwise(const Automaton& automaton);

/// A DFA for a letterwise automaton's language: the automaton itself if it is one, or else one
/// whose states are sets of its states. Nothing if that takes more than `max_states`.
std::optional<Automaton> determinise(const Automaton& nfa, std::size_t max_states);

/// "{a,b}", or "a" for a set of one.
std::string set_name(const Automaton& automaton, const std::vector<StateId>& members);

/// A DFA's next state, by state and symbol.
using Transitions = std::vector<std::vector<std::optional<StateId>>>;
Transitions transitions_of(const Automaton& dfa);

}  // namespace satlin
