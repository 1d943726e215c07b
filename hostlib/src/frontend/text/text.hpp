#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "satlin/support/error.hpp"

namespace satlin {

/// Text copied from a web page has these where it seems to have spaces.
inline constexpr std::string_view no_break_space = "\xC2\xA0";

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// Whether the text is one or more digits.
bool is_whole_number(std::string_view text);

/// A count such as a base or a number of tapes. Throws InputError if it is anything else.
std::uint32_t parse_count(std::string_view text);

/// Throws InputError unless `version` is the one version of satlin's own formats.
void check_version(std::string_view version);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string_view> split_words(std::string_view text);

/// The characters of UTF-8 text. Throws InputError if it is not that.
std::vector<std::string_view> split_characters(std::string_view text);

/// The user's text as a message shows it: quoted, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);

Position position_in(std::string_view text, std::size_t offset, const std::string& file);

/// Where a fault in the word that replaces a file's own input is.
inline Position input_option() {
    return {"`input`"};
}

/// Runs a reader that throws bare causes, and puts `where()` in front of them.
template <typename Where, typename Read>
decltype(auto) with_position(const Where& where, const Read& read) {
    try {
        return read();
    } catch (const InputError& error) {
        throw InputError("{}: {}", to_string(where()), error.what());
    } catch (const LimitError& error) {
        throw LimitError("{}: {}", to_string(where()), error.what());
    }
}

}  // namespace satlin
