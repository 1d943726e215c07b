#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// The AND of two expansions that both repeat has a period of at most this many bits.
inline constexpr Bits max_and_period = Bits{1} << 20;

/// No run holds more bits than this in all its values at once.
inline constexpr Bits max_held_bits = Bits{1} << 32;

/// The longer of the numerator and the denominator.
Bits size_in_bits(const Rational& value);
/// Throws LimitError if a value of this size may not be made.
void require_value_fits(Bits bits);
/// Adds `more` to `held`. Throws LimitError if that passes `max_held_bits`.
void hold_bits(Bits& held, Bits more);

/// Throws FaultError for a zero denominator, and LimitError in place of making a value of more
/// than `max_value_bits`.
Rational apply(Operation operation, const Rational& left, const Rational& right);

/// "sum", "product", "quotient", "and", "clamp" or "curve".
std::string_view to_string(Operation operation);

}  // namespace satlin
