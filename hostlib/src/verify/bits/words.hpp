#pragma once

#include "satlin/check/bits.hpp"
#include "verify/signals.hpp"

namespace satlin::checking {

/// Adds one to the word as a number in base `letters`. Returns false if it wraps round to zero.
bool next_word(Word& word, std::size_t letters);

/// Every word of one length over an alphabet, in order.
std::vector<Word> all_words(const Word& alphabet, std::size_t length);

/// How words reach a net: in its initial state, or as rows of inputs.
struct WordFeed {
    /// `machine` may be null. Nothing if the net takes no words.
    static std::optional<WordFeed> of(const Net& net, const CompiledMachine* machine,
                                      const std::vector<std::string>& letters);
    /// The same for words of up to a length. Throws InputError if the net takes none.
    static WordFeed up_to(const Net& net, const CompiledMachine* machine, const Words& words);

    /// Null unless the word is in the initial state.
    const CompiledMachine* holder = nullptr;
    /// The symbols' names, and those that words are made of.
    std::vector<std::string> names;
    Word alphabet;
    /// On lines there is no empty word.
    std::size_t shortest = 0;

    std::vector<Row> rows;
    /// For each symbol, the indices of the rows that send it. In a cyclic feed, the next index is
    /// the same row with the marker set.
    std::vector<Word> spellings;
    /// The row once the word has been sent.
    Symbol after = 0;
    bool is_cyclic = false;
    /// Whether this check must show that the net returns to its initial state for the next word.
    bool must_rest = false;
    /// Only with `must_rest`: the neuron after whose fall the next word may start.
    std::size_t valid = 0;
    std::optional<std::size_t> taken;
    /// An input that may be 0 or 1 in any tick.
    std::optional<std::size_t> guess;
};

}  // namespace satlin::checking
