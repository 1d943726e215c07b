#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

using NumberRow = std::vector<Rational>;

/// Numbers as a file groups them. The rows may differ in length.
struct NumberTable {
    /// In lower case, and only its letters and digits. Empty if the numbers have none.
    std::string label;
    std::size_t line = 0;
    std::vector<NumberRow> rows;
    /// Where each row begins.
    std::vector<std::size_t> lines;
    /// Whether the rows may be one list that was wrapped to fit the page.
    bool may_be_wrapped = false;
    /// Whether it is two numbers that may be one, as 1,5 is.
    bool may_be_decimal = false;
    /// Whether a header names the columns b0, b1, b2, a0, a1, a2.
    bool has_section_header = false;
    /// Whether `=` follows the label.
    bool is_assigned = false;
};

/// Reads matrices as NumPy prints and saves them, and as MATLAB, C and spreadsheets write them:
///
///     file   = { title } [ values ] { label [ "=" | ":" ] values }
///     values = [ number "*" ] ( group { group } [ "/" number ] | lines of numbers )
///     group  = "[" ( groups | numbers ) "]"
///
/// Every number outside a comment or a title is in the result. A title that holds one is refused if
/// it might matter, and named in a note otherwise.
std::vector<NumberTable> read_tables(std::string_view text, const std::string& file,
                                     bool (*is_label)(std::string_view));

}  // namespace satlin
