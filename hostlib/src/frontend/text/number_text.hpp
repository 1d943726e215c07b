#pragma once

#include <string>
#include <string_view>

#include "satlin/support/numbers.hpp"

namespace satlin {

inline constexpr std::size_t max_number_length = 16'000'000;
/// The limit on n in 1e-n and 2^-n. A power of a base above 10 has a lower one.
inline constexpr long max_exponent = 100'000;

/// The exact value of 12, -3/4, 0.125, 1e-3, 2^-12 or 3/2^8. Throws InputError with the cause but
/// no position, or LimitError past the limits above.
Rational parse_rational(std::string_view text);

/// "p/q", or an integer.
std::string format_fraction(const Rational& value);

/// A plain decimal, exact whenever it ends. Otherwise it is rounded to nearest, at `digits` digits
/// after the point, not counting the zeros with which a value below 1 begins.
std::string format_decimal(const Rational& value, std::size_t digits = 17);

}  // namespace satlin
