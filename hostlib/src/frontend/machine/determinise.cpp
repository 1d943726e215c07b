#include "frontend/machine/determinise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The most states in all closures or subsets together, and the most cells in a table.
constexpr std::size_t max_members = 4'000'000;

using Subset = std::set<StateId>;
/// For each state, the symbol and the target of each rule that leaves it.
using Moves = std::vector<std::vector<std::pair<Symbol, StateId>>>;

/// The rules that read something, a symbol at a time. Adds the states inside longer labels.
Moves split_labels(const std::vector<AutomatonRule>& rules, std::vector<MachineState>& states) {
    Moves moves(states.size());
    for (const AutomatonRule& rule : rules) {
        StateId at = rule.from;
        for (std::size_t read = 1; read < rule.read.size(); ++read) {
            moves[at].emplace_back(rule.read[read - 1], states.size());
            at = static_cast<StateId>(states.size());
            states.push_back({fmt::format("{}+{}", states[rule.from].name, read)});
            moves.emplace_back();
        }
        if (!rule.read.empty()) moves[at].emplace_back(rule.read.back(), rule.to);
    }
    return moves;
}

Subset closure(StateId start, const std::vector<std::vector<StateId>>& free_moves) {
    Subset reached{start};
    for (std::vector<StateId> open{start}; !open.empty();) {
        const StateId state = open.back();
        open.pop_back();
        for (const StateId next : free_moves[state]) {
            if (reached.insert(next).second) open.push_back(next);
        }
    }
    return reached;
}

}  // namespace

bool is_letterwise(const Automaton& automaton) {
    const auto reads_one = [](const AutomatonRule& rule) { return rule.read.size() == 1; };
    return automaton.stack_symbols.empty() && std::ranges::all_of(automaton.rules, reads_one);
}

bool is_dfa(const Automaton& automaton) {
    std::set<std::pair<StateId, Symbol>> seen;
    const auto is_new = [&](const AutomatonRule& rule) {
        return seen.emplace(rule.from, rule.read[0]).second;
    };
    return is_letterwise(automaton) && std::ranges::all_of(automaton.rules, is_new);
}

std::optional<Automaton> letterwise(const Automaton& automaton) {
    if (!automaton.stack_symbols.empty()) return std::nullopt;
    Automaton made{automaton.states, automaton.start, automaton.symbols};
    const Moves moves = split_labels(automaton.rules, made.states);
    std::vector<std::vector<StateId>> free_moves(made.states.size());
    for (const AutomatonRule& rule : automaton.rules) {
        if (rule.read.empty()) free_moves[rule.from].push_back(rule.to);
    }
    std::size_t work = 0;
    for (StateId from = 0; from < made.states.size(); ++from) {
        std::set<std::pair<Symbol, StateId>> reachable;
        for (const StateId member : closure(from, free_moves)) {
            reachable.insert(moves[member].begin(), moves[member].end());
            if (made.states[member].accepts) made.states[from].accepts = true;
            work += 1 + moves[member].size() + free_moves[member].size();
        }
        if (work > max_members) return std::nullopt;
        for (const auto& [symbol, to] : reachable) {
            made.rules.push_back({.from = from, .read = {symbol}, .to = to});
        }
    }
    return made;
}

std::optional<Automaton> determinise(const Automaton& nfa, std::size_t max_states) {
    if (is_dfa(nfa)) return nfa;
    Moves moves(nfa.states.size());
    for (const AutomatonRule& rule : nfa.rules)
        moves[rule.from].emplace_back(rule.read[0], rule.to);
    Automaton dfa{.symbols = nfa.symbols};
    std::map<Subset, StateId> ids;
    std::vector<const Subset*> subsets;
    const auto accepts = [&](StateId member) { return nfa.states[member].accepts; };
    const auto state_for = [&](const Subset& subset) {
        const auto [place, is_new] = ids.try_emplace(subset, ids.size());
        if (is_new) {
            subsets.push_back(&place->first);
            dfa.states.push_back({.name = set_name(nfa, {subset.begin(), subset.end()}),
                                  .accepts = std::ranges::any_of(subset, accepts)});
        }
        return place->second;
    };
    dfa.start = state_for({nfa.start});
    std::size_t work = 0;
    for (StateId from = 0; from < subsets.size(); ++from) {
        std::map<Symbol, Subset> targets;
        for (const StateId member : *subsets[from]) {
            for (const auto& [symbol, next] : moves[member]) targets[symbol].insert(next);
            work += moves[member].size();
        }
        for (const auto& [symbol, target] : targets) {
            dfa.rules.push_back({.from = from, .read = {symbol}, .to = state_for(target)});
        }
        if (subsets.size() > max_states || work > max_members ||
            subsets.size() * dfa.symbols.size() > max_subset_transitions) {
            return std::nullopt;
        }
    }
    return dfa;
}

std::string set_name(const Automaton& automaton, const std::vector<StateId>& members) {
    if (members.size() == 1) return automaton.states[members[0]].name;
    std::vector<std::string_view> names;
    names.reserve(members.size());
    for (const StateId member : members) names.emplace_back(automaton.states[member].name);
    return fmt::format("{{{}}}", fmt::join(names, ","));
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
