#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// The AND of two expansions that both repeat has a period of at most this many bits.
inline constexpr Bits max_and_period = Bits{1} << 20;

/// Throws FaultError for a zero denominator, and LimitError in place of making a value of more
/// than `max_value_bits`.
Rational apply(Operation operation, const Rational& left, const Rational& right);

/// "sum", "product", "quotient" or "and".
std::string_view to_string(Operation operation);

}  // namespace satlin
