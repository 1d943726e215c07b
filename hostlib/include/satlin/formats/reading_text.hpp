#pragma once

#include <string_view>

#include "satlin/machine/reading.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// The kind of machine that a first line "satlin FORMAT 1" announces: lr, online or offline.
std::optional<Reading> reading_named(std::string_view format);

struct ReadingSource {
    ReadingMachine machine;
    /// The file's own word, if it has one.
    Word input;
    /// Each as "file:line: what", for the user to see.
    std::vector<std::string> notes;
};

/// Reads a stack machine's file whose rules have columns for a head.
ReadingSource read_reading_text(std::string_view text, const std::string& file);

/// A letter for each character. Throws InputError for one that is not in the alphabet.
Word parse_word(std::string_view text, const std::vector<std::string>& letters);

/// The value of a formula in a word's length n, such as 2*log(n)+4, rounded up. It has numbers, n,
/// + - * /, parentheses, sqrt, which is rounded up, and log, which is max(1, ceil(log2)).
/// Throws InputError with the cause for any other text, or a division by zero.
Integer space_bound(std::string_view formula, std::uint64_t n);

}  // namespace satlin
