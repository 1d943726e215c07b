#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// digits / unit, where the unit is a power of ten. Most numbers in files are as short as this, and
/// need no big arithmetic.
struct ShortDecimal {
    unsigned __int128 unit = 1;
    std::uint64_t digits = 0;
    bool is_negative = false;

    Rational exact() const;
};

/// Reads -12, 0.125 or 1.25e-3. Nothing if the text is anything else, or too long.
std::optional<ShortDecimal> parse_short_decimal(std::string_view text);

/// numerator / 2^places.
struct ShortDyadic {
    static constexpr Bits max_places = 63;
    /// The room that `write_decimal` needs.
    static constexpr std::size_t max_text = 96;

    std::int64_t numerator = 0;
    Bits places = 0;
};

/// Writes the exact plain decimal, and returns its end.
char* write_decimal(char* text, ShortDyadic value);

}  // namespace satlin
