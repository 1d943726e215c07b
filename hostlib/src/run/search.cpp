#include "satlin/run/search.hpp"

#include <algorithm>
#include <unordered_set>

#include "ir/sparse_step.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_bytes = 500'000'000;

/// The memory of one entry of a state, less its digits.
constexpr std::size_t entry_bytes = 128;

/// Digits cost far more time than memory, so each byte of them counts this many times, even after
/// it is freed. A stack that grows for ever then ends the search in seconds.
constexpr std::size_t digit_charge = 4;

std::string_view numerator_bytes(const Rational& value) {
    const mpz_srcptr number = value.get_num_mpz_t();
    return {reinterpret_cast<const char*>(mpz_limbs_read(number)),
            mpz_size(number) * sizeof(mp_limb_t)};
}

struct StateHash {
    std::size_t operator()(const SparseState& state) const {
        std::size_t hash = 0;
        for (const auto& [neuron, value] : state) {
            hash = hash * 1'000'003 + neuron;
            hash = hash * 1'000'003 + static_cast<std::size_t>(bit_length(value.get_den()));
            hash ^= std::hash<std::string_view>{}(numerator_bytes(value));
        }
        return hash;
    }
};

class Searcher {
public:
    Searcher(const CompiledMachine& compiled, const SearchLimits& limits)
        : compiled_(compiled), net_(compiled.net), limits_(limits), stepper_(net_) {
        if (compiled.feed == Feed::lines) sent_ = word_bits(compiled.machine, compiled.input.word);
    }

    Search run() {
        if (limits_.ticks < compiled_.lead_ticks) return {};
        visit(advance(to_sparse(net_.initial_state()), false, 0, compiled_.lead_ticks),
              {.tick = compiled_.lead_ticks});
        for (std::size_t at = 0; at < visits_.size(); ++at) {
            // Stopping costs ticks but no step, so paths that tie in ticks may differ in steps.
            if (accepting_ && visits_[at].tick >= visits_[*accepting_].tick) break;
            if (visits_[at].halted) continue;
            if (at % 256 == 0) report_progress("states searched", configurations_);
            if (configurations_ >= limits_.states || bytes_ > max_bytes ||
                limits_.ticks - visits_[at].tick < compiled_.ticks_per_guess) {
                complete_ = false;
                break;
            }

            for (const bool guess : {false, true}) {
                visit(
                    advance(*visits_[at].state, guess, visits_[at].tick, compiled_.ticks_per_guess),
                    {visits_[at].tick + compiled_.ticks_per_guess, at, guess});
            }
            // A path that repeats does so at the end of a step, so only those states are kept.
            if (!ends_step(visits_[at].tick)) {
                bytes_ -= entry_bytes * visits_[at].state->size();
                seen_.erase(seen_.find(*visits_[at].state));
            }
        }
        if (accepting_) return result(SearchVerdict::accepted, *accepting_);
        return result(complete_ ? SearchVerdict::rejected : SearchVerdict::cut_short,
                      answered_.value_or(visits_.size() - 1));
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

    bool ends_step(std::uint64_t tick) const {
        return compiled_.tick_after(compiled_.steps_at(tick)) == tick;
    }

    /// On lines a path ends where its answer begins.
    bool has_halted(const SparseState& state) const {
        return is_set(state, sent_.empty() ? net_.halt : net_.outputs[valid_line]);
    }

    SparseState advance(SparseState state, bool guess, std::uint64_t now, std::uint64_t ticks) {
        std::vector<Rational> inputs(net_.inputs.size());
        if (now < sent_.size()) inputs = {sent_[now] ? 1 : 0, 1, 0};
        inputs.back() = guess ? 1 : 0;
        for (; ticks > 0 && !has_halted(state); --ticks) state = stepper_.step(state, inputs);
        return state;
    }

    /// Records the state if it is new.
    void visit(SparseState state, Visit found) {
        const auto [place, is_new] = seen_.insert(std::move(state));
        if (!is_new) return;
        bytes_ += sizeof(Visit);
        for (const auto& entry : *place) {
            bytes_ +=
                entry_bytes +
                digit_charge * static_cast<std::size_t>(bit_length(entry.second.get_den())) / 8;
        }
        configurations_ += ends_step(found.tick) ? 1 : 0;
        found.state = &*place;
        found.halted = has_halted(*place);
        const auto end = found.halted
                             ? compiled_.decode(to_dense(*place, net_.neurons.size()), found.tick)
                             : std::nullopt;
        found.steps = end ? end->steps : compiled_.steps_at(found.tick);
        if (found.steps > limits_.steps) {
            complete_ = false;
            return;
        }
        const bool has_answer = found.halted && !sent_.empty();
        if (has_answer && !answered_) answered_ = visits_.size();
        const bool accepts =
            has_answer ? is_recogniser(compiled_.machine) && is_set(*place, net_.outputs[data_line])
                       : end && end->accepted;
        if (accepts && (!accepting_ || found.steps < visits_[*accepting_].steps)) {
            accepting_ = visits_.size();
        }
        visits_.push_back(found);
    }

    Search result(SearchVerdict verdict, std::size_t end) const {
        const Visit& last = visits_[end];
        Search search{verdict, {}, last.tick, last.steps, configurations_, last.halted};
        for (std::size_t at = end; at != 0; at = visits_[at].parent) {
            search.guesses.push_back(visits_[at].guess);
        }
        std::reverse(search.guesses.begin(), search.guesses.end());
        return search;
    }

    const CompiledMachine& compiled_;
    const Net& net_;
    SearchLimits limits_;
    SparseStepper stepper_;
    std::unordered_set<SparseState, StateHash> seen_;
    std::vector<Visit> visits_;
    std::size_t bytes_ = 0;
    std::size_t configurations_ = 0;
    /// The word's bits, for a net on lines.
    std::vector<bool> sent_;
    std::optional<std::size_t> accepting_, answered_;
    bool complete_ = true;
};

}  // namespace

std::string_view to_string(SearchVerdict verdict) {
    if (verdict == SearchVerdict::cut_short) return "cut-short";
    return verdict == SearchVerdict::accepted ? "accepted" : "rejected";
}

Search search_guesses(const CompiledMachine& compiled, const SearchLimits& limits) {
    if (!compiled.guess) throw InputError("the net has no guess line");
    return Searcher(compiled, limits).run();
}

}  // namespace satlin
