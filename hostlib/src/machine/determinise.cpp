#include "satlin/machine/determinise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The most states in all subsets together, and the most cells in a table of transitions.
constexpr std::size_t max_members = 4'000'000;

using Subset = std::set<StateId>;

/// An automaton whose labels have at most one symbol.
struct Letterwise {
    std::vector<MachineState> states;
    std::vector<std::vector<std::pair<Symbol, StateId>>> moves;
    std::vector<std::vector<StateId>> free_moves;

    explicit Letterwise(const Automaton& automaton)
        : states(automaton.states), moves(states.size()), free_moves(states.size()) {
        for (const AutomatonRule& rule : automaton.rules) {
            if (rule.read.empty()) free_moves[rule.from].push_back(rule.to);
            StateId at = rule.from;
            for (std::size_t i = 1; i <= rule.read.size(); ++i) {
                const StateId next = i == rule.read.size() ? rule.to : add_inner(rule.from, i);
                moves[at].emplace_back(rule.read[i - 1], next);
                at = next;
            }
        }
    }

    /// A state `read` symbols into a label that leaves `from`.
    StateId add_inner(StateId from, std::size_t read) {
        states.push_back({fmt::format("{}+{}", states[from].name, read)});
        moves.emplace_back();
        free_moves.emplace_back();
        return static_cast<StateId>(states.size() - 1);
    }

    Subset closure(Subset subset) const {
        for (std::vector<StateId> open(subset.begin(), subset.end()); !open.empty();) {
            const StateId state = open.back();
            open.pop_back();
            for (const StateId next : free_moves[state]) {
                if (subset.insert(next).second) open.push_back(next);
            }
        }
        return subset;
    }

    MachineState merged(const Subset& subset) const {
        MachineState state;
        std::vector<std::string_view> names;
        for (const StateId member : subset) {
            names.emplace_back(states[member].name);
            state.accepts = state.accepts || states[member].accepts;
        }
        state.name = fmt::format("{}", fmt::join(names, ","));
        if (subset.size() > 1) state.name = "{" + state.name + "}";
        return state;
    }
};

}  // namespace

bool is_dfa(const Automaton& automaton) {
    std::set<std::pair<StateId, Symbol>> seen;
    return automaton.stack_symbols.empty() &&
           std::ranges::all_of(automaton.rules, [&](const AutomatonRule& rule) {
               return rule.read.size() == 1 && seen.emplace(rule.from, rule.read[0]).second;
           });
}

std::optional<Automaton> determinise(const Automaton& automaton) {
    if (!automaton.stack_symbols.empty()) return std::nullopt;
    if (is_dfa(automaton)) return automaton;
    const Letterwise nfa(automaton);
    Automaton dfa{.symbols = automaton.symbols};
    std::map<Subset, StateId> ids;
    std::vector<const Subset*> subsets;
    std::size_t members = 0;
    const auto state_for = [&](Subset subset) {
        const auto [place, is_new] = ids.try_emplace(nfa.closure(std::move(subset)), ids.size());
        members += place->first.size();
        if (is_new) {
            subsets.push_back(&place->first);
            dfa.states.push_back(nfa.merged(place->first));
        }
        return place->second;
    };
    dfa.start = state_for({automaton.start});
    for (StateId from = 0; from < subsets.size(); ++from) {
        std::map<Symbol, Subset> targets;
        for (const StateId member : *subsets[from]) {
            for (const auto& [symbol, next] : nfa.moves[member]) targets[symbol].insert(next);
        }
        for (auto& [symbol, target] : targets) {
            dfa.rules.push_back(
                {.from = from, .read = {symbol}, .to = state_for(std::move(target))});
        }
        if (subsets.size() * dfa.symbols.size() > max_subset_transitions || members > max_members) {
            return std::nullopt;
        }
    }
    return dfa;
}

Transitions transitions_of(const Automaton& dfa) {
    if (dfa.states.size() * dfa.symbols.size() > max_members) {
        throw LimitError("an automaton's states times its symbols may be at most {}", max_members);
    }
    Transitions table(dfa.states.size(), std::vector<std::optional<StateId>>(dfa.symbols.size()));
    for (const AutomatonRule& rule : dfa.rules) table[rule.from][rule.read.at(0)] = rule.to;
    return table;
}

}  // namespace satlin
