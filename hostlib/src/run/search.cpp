#include "satlin/run/search.hpp"

#include <algorithm>
#include <set>

#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_bytes = 500'000'000;

/// The neurons that are not 0, which are few.
using SparseState = std::vector<std::pair<std::size_t, Rational>>;

class Searcher {
public:
    Searcher(const CompiledMachine& compiled, const SearchLimits& limits)
        : compiled_(compiled), net_(compiled.net), limits_(limits) {}

    Search run() {
        if (limits_.ticks < compiled_.lead_ticks) return {};
        const State start = advance(net_.initial_state(), false, compiled_.lead_ticks);
        visit(start, {.tick = compiled_.lead_ticks});
        for (std::size_t at = 0; at < visits_.size(); ++at) {
            // Stopping costs ticks but no step, so paths that tie in ticks may differ in steps.
            if (accepting_ && visits_[at].tick >= visits_[*accepting_].tick) break;
            if (visits_[at].halted) continue;
            if (visits_.size() >= limits_.states || bytes_ > max_bytes ||
                limits_.ticks - visits_[at].tick < compiled_.ticks_per_guess) {
                complete_ = false;
                break;
            }
            const State state = dense(*visits_[at].state);
            for (const bool guess : {false, true}) {
                visit(advance(state, guess, compiled_.ticks_per_guess),
                      {visits_[at].tick + compiled_.ticks_per_guess, at, guess});
            }
        }
        if (accepting_) return result(SearchVerdict::accepted, *accepting_);
        return result(complete_ ? SearchVerdict::rejected : SearchVerdict::cut_short,
                      visits_.size() - 1);
    }

private:
    struct Visit {
        std::uint64_t tick = 0;
        std::size_t parent = 0;
        bool guess = false;
        bool halted = false;
        std::uint64_t steps = 0;
        const SparseState* state = nullptr;
    };

    State advance(State state, bool guess, std::uint64_t ticks) const {
        const std::vector<Rational> inputs{guess ? 1 : 0};
        for (; ticks > 0 && !is_halted(net_, state); --ticks) state = step(net_, state, inputs);
        return state;
    }

    State dense(const SparseState& sparse) const {
        State state(net_.neurons.size());
        for (const auto& [neuron, value] : sparse) state[neuron] = value;
        return state;
    }

    /// Records the state if it is new.
    void visit(const State& state, Visit found) {
        SparseState sparse;
        std::size_t bytes = sizeof(Visit);
        for (std::size_t neuron = 0; neuron < state.size(); ++neuron) {
            if (state[neuron] == 0) continue;
            sparse.emplace_back(neuron, state[neuron]);
            bytes += 128 + static_cast<std::size_t>(bit_length(state[neuron].get_den())) / 4;
        }
        const auto [place, is_new] = seen_.insert(std::move(sparse));
        if (!is_new) return;
        bytes_ += bytes;
        found.state = &*place;
        found.halted = is_halted(net_, state);
        const auto end = found.halted ? compiled_.decode(state, found.tick) : std::nullopt;
        found.steps = end ? end->steps : compiled_.steps_at(found.tick);
        if (found.steps > limits_.steps) {
            complete_ = false;
            return;
        }
        if (end && end->accepted && (!accepting_ || found.steps < visits_[*accepting_].steps)) {
            accepting_ = visits_.size();
        }
        visits_.push_back(found);
    }

    Search result(SearchVerdict verdict, std::size_t end) const {
 const Visit& last = visits_[end];
        Search search{verdict, {}, last.tick, last.steps, visits_.size()};
        for (std::size_t at = end; at != 0; at = visits_[at].parent) {
            search.guesses.push_back(visits_[at].guess);
        }
        std::reverse(search.guesses.begin(), search.guesses.end());
        return search;
    }

    const CompiledMachine& compiled_;
    const Net& net_;
    SearchLimits limits_;
    std::set<SparseState> seen_;
    std::vector<Visit> visits_;
    std::size_t bytes_ = 0;
 std::optional<std::size_t> accepting_;
 bool complete_ = true;
};

}  // namespace

std::string_view to_string(SearchVerdict verdict) {
    if (verdict == SearchVerdict::cut_short) return "cut-short";
    return verdict == SearchVerdict::accepted ? "accepted" : "rejected";
}

Search search_guesses(const CompiledMachine& compiled, const SearchLimits& limits) {
    if (!compiled.guess) throw InputError("the net has no guess line");
    if (compiled.feed == Feed::lines) {
        throw InputError("guesses cannot be searched for in a net built for lines");
    }
    return Searcher(compiled, limits).run();
}

}  // namespace satlin
