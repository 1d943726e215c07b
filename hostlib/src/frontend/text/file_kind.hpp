#pragma once

#include <string_view>

namespace satlin {

/// What a file that begins so is, to follow "the file is": "text", "a WAV sound", "binary" and so
/// on.
std::string_view file_kind(std::string_view start);

/// Whether the text begins as #DIV/0! and #N/A do, and so is a cell and not a comment.
bool is_spreadsheet_error(std::string_view text);

/// Whether a field or a word stands where a number should, even a damaged or a missing one.
bool is_meant_as_number(std::string_view text);

/// Typeset text has this for a hyphen.
inline constexpr std::string_view minus_sign = "\xE2\x88\x92";

}  // namespace satlin
