// A node is a state, and reads the next symbol or the end of the word: a step is one move.

#include <bit>

#include "frontend/machine/construct/translators.hpp"
#include "frontend/machine/determinise.hpp"

namespace satlin {
namespace {

/// Node i is state i. A stack gives the end of the word as value 0, and a port as the last value.
void add_states(const Automaton& dfa, Draft& draft, Read read) {
    for (StateId state = 0; state < dfa.states.size(); ++state) {
        draft.mark(draft.program().add(dfa.states[state].name, read, dfa.symbols.size() + 1),
                   {state});
    }
    const bool pops = read.from == Read::From::stack;
    const Transitions table = transitions_of(dfa);
    for (StateId state = 0; state < dfa.states.size(); ++state) {
        std::vector<Action> actions;
        if (pops) actions.push_back({draft.stop(state, dfa.states[state].accepts)});
        for (const std::optional<StateId> next : table[state]) {
            const Push unread{0, static_cast<Symbol>(actions.size())};
            actions.push_back({next ? *next : draft.stop(state, false)});
            if (pops && !next) actions.back().pushes = {unread};
        }
        if (!pops) actions.push_back({draft.stop(state, dfa.states[state].accepts)});
        draft.program().nodes[state].actions = std::move(actions);
    }
}

}  // namespace

Input symbol_input(const Automaton& automaton) {
    const std::size_t last = std::max<std::size_t>(automaton.symbols.size(), 1) - 1;
    return {"symbol", static_cast<Bits>(std::bit_width(last))};
}

Translation translate_dfa(const Automaton& dfa, Draft draft) {
    add_states(dfa, draft, Read::stack(0));
    return std::move(draft).finish(dfa.start);
}

Translation translate_streamed(const Automaton& dfa) {
    Draft draft(dfa);
    draft.program().stacks.clear();
    draft.program().ports = {{symbol_input(dfa)}};
    add_states(dfa, draft, Read::port(0));
    // Nothing has been sampled at tick 0, so the first move only enters the start state.
    const NodeId start = draft.mark(draft.program().add("begin"), {dfa.start});
    draft.program().nodes[start].actions = {{dfa.start}};
    draft.correspondence().lead_moves = 1;
    return std::move(draft).finish(start);
}

}  // namespace satlin
