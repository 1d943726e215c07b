#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "frontend/machine/determinise.hpp"
#include "verify/machine/induction.hpp"
#include "verify/machine/trial.hpp"

namespace satlin::proof {
namespace {

/// Where the automaton is. Its net acts on a symbol in the tick after sampling it.
struct Place {
    /// Ascending.
    std::vector<StateId> states;
    /// The index after the last symbol's stands for the end of the word.
    std::optional<Symbol> sampled;
    bool halted = false;
    bool accepted = false;

    auto operator<=>(const Place&) const = default;
};

class Explorer {
public:
    explicit Explorer(const Pair& pair)
        : pair_(pair),
          edited_(pair.edited),
          automaton_(std::get<Automaton>(edited_.machine)),
          end_(automaton_.symbols.size()),
          summer_(pair.edited_readers) {
        for (const AutomatonRule& rule : automaton_.rules) {
            targets_[{rule.from, rule.read[0]}].push_back(rule.to);
        }
    }

    CheckResult run(const CheckLimits& limits) && {
        add({{automaton_.start}}, to_sparse(edited_.net.initial_state()), 0);
        for (std::size_t i = 0; i < visits_.size(); ++i) {
            if (limits.expired()) return out_of_time();
            report_progress(proving_states, i);
            const auto& [place, state] = *visits_[i].pair;
            if (!agrees(place, state)) return refutation(pair_, fault_at(i));
            if (place.halted || visits_.size() > max_shapes) continue;
            Place next = after(place);
            for (Symbol symbol = place.sampled == end_ ? end_ : 0; symbol <= end_; ++symbol) {
                next.sampled = symbol;
                add(next, summer_.step(state, inputs_for(symbol)), i);
            }
        }
        if (visits_.size() > max_shapes) {
            return {Verdict::tested,
                    fmt::format("The net agrees with the automaton in its first {} states, "
                                "shortest words first. It has more, so this is no proof.",
                                visits_.size())};
        }
        return {Verdict::proved,
                fmt::format("The net runs the automaton on every word: all {} pairs of their "
                            "states that a word reaches were listed, and they agree.",
                            visits_.size())};
    }

private:
    struct Visit {
        const std::pair<Place, SparseState>* pair = nullptr;
        std::size_t parent = 0;
    };

    void add(Place place, SparseState state, std::size_t parent) {
        const auto [entry, is_new] = seen_.emplace(std::move(place), std::move(state));
        if (is_new) visits_.push_back({&*entry, parent});
    }

    std::vector<Rational> inputs_for(Symbol symbol) const {
        return {symbol == end_ ? 1 : scaled(symbol, -edited_.net.inputs[0].fraction_bits)};
    }

    Place after(Place place) const {
        if (!place.sampled) return place;
        if (place.sampled == end_) {
            place.halted = true;
            place.accepted = std::ranges::any_of(
                place.states, [&](StateId state) { return automaton_.states[state].accepts; });
            return place;
        }
        std::set<StateId> next;
        for (const StateId state : place.states) {
            const auto found = targets_.find({state, *place.sampled});
            if (found != targets_.end()) next.insert(found->second.begin(), found->second.end());
        }
        // A DFA stops where it has no rule. A net that follows all paths reads on with none.
        place.halted = next.empty() && edited_.members.empty();
        if (!place.halted) place.states.assign(next.begin(), next.end());
        return place;
    }

    bool agrees(const Place& place, const SparseState& state) {
        // The decoder takes any value but 1 for 0, which would let a fraction reach an output.
        for (const std::size_t output : edited_.net.outputs) {
            const bool is_high = output == pair_.compiled.net.halt ? place.halted : place.accepted;
            if (value_in(state, output) != (is_high ? 1 : 0)) return false;
        }
        const std::optional<Snapshot> seen = edited_.decode(state, 1);
        return seen && seen->state == set_name(automaton_, place.states) &&
               seen->halted == place.halted && is_set(state, edited_.net.halt) == place.halted;
    }

    Fault fault_at(std::size_t visit) const {
        Fault fault{.what = "its state or its outputs are not the automaton's"};
        for (; visit != 0; visit = visits_[visit].parent) {
            const Symbol symbol = visits_[visit].pair->first.sampled.value_or(end_);
            if (symbol != end_) fault.word.push_back(symbol);
            fault.signal.push_back(inputs_for(symbol));
        }
        std::ranges::reverse(fault.word);
        std::ranges::reverse(fault.signal);
        return fault;
    }

    const Pair& pair_;
    const CompiledMachine& edited_;
    const Automaton& automaton_;
    Symbol end_;
    Summer summer_;
    std::map<std::pair<StateId, Symbol>, std::vector<StateId>> targets_;
    std::set<std::pair<Place, SparseState>, std::less<>> seen_;
    std::vector<Visit> visits_;
};

}  // namespace

CheckResult check_streamed(const Pair& pair, const CheckLimits& limits) {
    return Explorer(pair).run(limits);
}

}  // namespace satlin::proof
