#pragma once

#include <functional>

#include "satlin/engine/engine.hpp"
#include "satlin/machine/machine.hpp"

namespace satlin {

/// Where a recogniser net takes its word and gives its verdict.
struct WordLines {
    /// Inputs: the bits of a letter's number, lowest first.
    std::vector<std::size_t> letter;
    /// The input V, which is high during the word, or M, which is high on its first letter.
    std::size_t control = 0;
    /// Whether it is M, so that the word goes round and round.
    bool is_cyclic = false;
    /// Neurons.
    std::size_t data = 0;
    std::size_t valid = 0;
    /// If there is one, each letter is held until it is high.
    std::optional<std::size_t> taken;
    /// Whether `valid` is the halt neuron, and so need not be watched.
    bool halts = false;
    /// Of the net. Any input that is not a line stays at 0.
    std::size_t inputs = 0;
    std::size_t neurons = 0;
};

/// Nothing unless the inputs are D, or D0 to at most D4, and V or M, and there are outputs named
/// data and valid, or just two outputs, which are then those.
std::optional<WordLines> word_lines(const Net& net);

/// Throws InputError for the empty word, which no lines can carry, or a letter that does not fit.
void require_sendable(const WordLines& lines, const Word& word);

/// Sends a word to a net that is at rest, and runs it until `valid` is high: 1/2 or more, or 1 if
/// it is the halt neuron. Returns whether `data` is then 1/2 or more, and nothing if the engine
/// stops, reaches tick `limit` or is seen to have settled for ever before that.
std::optional<bool> put_word(Engine& engine, const WordLines& lines, const Word& word,
                             std::uint64_t limit = for_ever,
                             const std::function<void(std::uint64_t)>& on_progress = {});

}  // namespace satlin
