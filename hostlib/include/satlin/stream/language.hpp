#pragma once

#include "satlin/stream/symbol_stream.hpp"

namespace satlin {

/// The longest word whose digit lies within `max_stream_bits`.
inline constexpr std::size_t max_recognised_length = 22;

/// A set of words of 0s and 1s.
struct Language {
    /// The characteristic sequence: a symbol for each word, in the order of `word_number`.
    SymbolStream members;
    /// Nothing is known of longer words.
    std::optional<std::size_t> longest;

    /// Looks the word up, with no net. Throws InputError if it is beyond the table.
    bool contains(std::string_view word) const;
    /// Throws InputError unless the table has the words numbered up to `words`.
    void require_words(std::size_t words) const;
};

/// A word's place by length and then by value, from 1 for the empty word: a 1 and then the word, in
/// binary. Throws InputError for other characters, and LimitError past `max_recognised_length`.
std::size_t word_number(std::string_view word);
std::string numbered_word(std::size_t number);
/// The length of the word that has this number.
std::size_t word_length(std::size_t number);
/// The number of the last word of this length. Throws LimitError as `word_number` does.
std::size_t words_up_to(std::size_t length);

}  // namespace satlin
