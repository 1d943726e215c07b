#pragma once

#include <functional>

#include "ir/sparse_step.hpp"
#include "verify/bits/words.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {

using StateTest = std::function<bool(const SparseState&)>;

/// Whether a state has at most `cells` digits in every stack.
StateTest within_cells(const Net& net, std::uint64_t cells);

/// What was found about whether the runs on some words fit in a space.
struct WordsSurvey {
    /// A run that does not fit, and its last state. The caller fills in the neuron and its values.
    std::optional<Counterexample> failure;
    SparseState state;
    /// Every word shorter than this is known to fit.
    std::uint64_t safe_below = 0;
    /// The length of the failure's word.
    std::size_t length = 0;
    /// Whether a bound on the stacks' heights decided it, so that no word was run.
    bool is_by_heights = false;
    /// Whether a later word may find the net in another state than its initial one.
    bool keeps_state = false;
};

/// Runs a first-order net on words, in exact rationals, until it halts or repeats a state.
struct WordRuns {
    const Net& net;
    const WordFeed& feed;
    StateTest fits;
    /// No run is followed past this tick.
    std::uint64_t horizon = for_ever;
    /// If set, it takes over a long run of a net with no inputs, from its start.
    std::function<Survey(const State&)> long_run;
    /// If set, a run ends with no failure at a state that is not in scope.
    StateTest in_scope;
    /// A word whose guesses take more ticks than this in all is left undecided.
    std::uint64_t most_steps = for_ever;

    /// Its `safe_below` is `for_ever` if the run keeps to the space.
    WordsSurvey run_one(const MachineInput& input, const CheckLimits& limits) const;
    /// Covers every word of up to `longest` symbols. `room` says how many digits of each stack
    /// always fit. If a bound on the heights does not decide it, all are run, the shortest first.
    WordsSurvey run_all(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                        const CheckLimits& limits) const;
    /// Looks for a short word that fails, for a net whose word is in its initial state. No word of
    /// `too_long` symbols is expected to fit.
    WordsSurvey find_failure(std::size_t too_long, const CheckLimits& limits) const;
    /// What a survey from `run_all` proves of `space`, such as "8 cells".
    CheckResult verdict(const WordsSurvey& survey, std::uint64_t longest,
                        std::string_view space) const;
    /// Whether induction shows that no stack outgrows its `room` on those words.
    bool bound_heights(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                       const CheckLimits& limits) const;
};

}  // namespace satlin::checking
