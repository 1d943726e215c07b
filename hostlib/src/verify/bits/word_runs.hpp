#pragma once

#include <functional>

#include "satlin/check/bits.hpp"
#include "satlin/run/word_lines.hpp"
#include "verify/machine/sums.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {

/// How words reach a net: in its initial state, or as rows of inputs.
struct WordFeed {
    /// `machine` may be null. Nothing if the net takes no words.
    static std::optional<WordFeed> of(const Net& net, const CompiledMachine* machine,
                                      const std::vector<std::string>& letters);

    /// Null unless the word is in the initial state.
    const CompiledMachine* holder = nullptr;
    /// The symbols' names, and those that words are made of.
    std::vector<std::string> names;
    Word alphabet;
    /// On lines there is no empty word.
    std::size_t shortest = 0;

    std::vector<Row> rows;
    /// By symbol: the places of the rows that send it. The row after each marks a cycle's start.
    std::vector<Word> spellings;
    /// The row once the word has been sent.
    Symbol after = 0;
    bool is_cyclic = false;
    std::optional<std::size_t> taken;
    /// An input that may be 0 or 1 in any tick.
    std::optional<std::size_t> guess;
};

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
};

/// Runs a first-order net on words, in exact rationals, until it halts or repeats a state.
struct WordRuns {
    const Net& net;
    const WordFeed& feed;
    std::function<bool(const SparseState&)> fits;
    /// No run is followed past this tick.
    std::uint64_t horizon = for_ever;
    /// If set, it takes over a long run of a net with no inputs, from its start.
    std::function<Survey(const State&)> long_run;

    /// Its `safe_below` is `for_ever` if the run keeps to the space.
    WordsSurvey run_one(const MachineInput& input, const CheckLimits& limits) const;
    /// Every word of up to `longest` symbols. `room` has the digits of each stack that always fit.
    /// If a bound on their heights does not show that, all are run, the shortest first.
    WordsSurvey run_all(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                        const CheckLimits& limits) const;
    bool bound_heights(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                       const CheckLimits& limits) const;
};

}  // namespace satlin::checking
