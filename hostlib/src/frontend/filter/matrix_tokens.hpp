#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace satlin {

struct MatrixToken {
    enum class Kind : std::uint8_t { number, word, mark, comment, line_end };

    Kind kind = Kind::line_end;
    /// Every bracket is [ or ], and a number's decimal mark is a point.
    std::string text;
    std::size_t line = 0;
    /// Set on a comma between digits, if the file shows no other decimal mark.
    bool may_be_decimal = false;

    /// Whether it is one of these marks.
    bool is(std::string_view marks) const {
        return kind == Kind::mark && marks.find(text[0]) != marks.npos;
    }
};

/// The last token is a line's end. Quotes, and wrappers such as `array(` and `dtype=float32`, are
/// left out. A number's text may be malformed.
std::vector<MatrixToken> matrix_tokens(std::string_view text, const std::string& file);

}  // namespace satlin
