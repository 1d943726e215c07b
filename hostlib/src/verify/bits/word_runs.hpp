#pragma once

#include <functional>

#include "ir/sparse_step.hpp"
#include "verify/bits/words.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {

using StateTest = std::function<bool(const SparseState&)>;

/// Whether a state has at most `cells` digits in every stack.
StateTest within_cells(const Net& net, std::uint64_t cells);

/// Whether runs keep to a space.
struct WordsSurvey {
    /// A run that does not, with the state that it comes to. It has no neuron or values yet.
    std::optional<Counterexample> failure;
    SparseState state;
    /// Every run on a shorter word is known to.
    std::uint64_t safe_below = 0;
    /// The length of the failure's word.
    std::size_t length = 0;
    /// Whether no word had to be run.
    bool is_by_heights = false;
    /// Whether some word leaves the net in a state that the next word would start from.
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
    /// Every word of up to `longest` symbols. `room` has the digits of each stack that always fit.
    /// If a bound on their heights does not show that, all are run, the shortest first.
    WordsSurvey run_all(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                        const CheckLimits& limits) const;
    /// Looks among some words that start in the net's state for a short one that fails. None of
    /// `too_long` symbols is expected to fit.
    WordsSurvey find_failure(std::size_t too_long, const CheckLimits& limits) const;
    /// What a survey from `run_all` proves of `space`, such as "8 cells".
    CheckResult verdict(const WordsSurvey& survey, std::uint64_t longest,
                        std::string_view space) const;
    bool bound_heights(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                       const CheckLimits& limits) const;
};

}  // namespace satlin::checking
