#pragma once

#include "ir/sparse_step.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/construct/compile.hpp"

namespace satlin::proof {

/// A run in which the net goes wrong.
struct Fault {
    Word word;
    /// The inputs, a row for each tick up to the one at which it is wrong.
    std::vector<std::vector<Rational>> signal;
    /// What is wrong at that tick, as a clause for the user.
    std::string what;
    /// A state that would have been right, if one is known.
    std::optional<State> wanted;
};

/// The construction's net, and the same with the weights to check, ready to run.
struct Pair {
    Pair(const CompiledMachine& reference, const CompiledMachine& checked)
        : compiled(reference),
          edited(checked),
          compiled_readers(reference.net),
          edited_readers(checked.net) {}

    const CompiledMachine& compiled;
    const CompiledMachine& edited;
    Readers compiled_readers;
    Readers edited_readers;
};

struct TrialResult {
    std::optional<Fault> fault;
    /// The work done, in ticks.
    std::uint64_t cost = 0;
};

/// Runs the net on one word for up to `ticks` ticks, against the interpreter. Guesses come from
/// `seed`. The net must not be streamed.
TrialResult run_trial(const Pair& pair, const Word& word, std::uint64_t ticks, std::uint64_t seed,
                      const CheckLimits& limits);

/// Runs the fault again beside the construction's net, to find the first neuron that differs.
CheckResult refutation(const Pair& pair, Fault fault);

struct WordSearch {
    std::optional<Fault> fault;
    std::size_t runs = 0;
};

/// Looks for a word on which the net goes wrong, for about `ticks` ticks in all. It tries words
/// that begin with the `leads`, then all short words, the machine's own input, and random words.
/// Words with symbols that only the tape's alphabet has get half as long again. The search uses all
/// cores, and its result does not depend on their number.
WordSearch search_words(const Pair& pair, const std::vector<Word>& leads, std::uint64_t ticks,
                        const CheckLimits& limits);

/// A streamed net has no stack, so the pairs of its states and the automaton's can be listed,
/// breadth first. That is a proof, or else gives a shortest word on which the net goes wrong.
CheckResult check_streamed(const Pair& pair, const CheckLimits& limits);

}  // namespace satlin::proof
