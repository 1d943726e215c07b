#pragma once

#include <optional>
#include <span>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// A stack's digits, top first.
using Digits = std::vector<std::uint32_t>;

/// 0.d1 d2 ... dn in `base`.
Rational stack_value(std::span<const std::uint32_t> digits, std::uint32_t base);

/// The inverse, with no zeros at the end. Nothing if the value is outside [0, 1) or its
/// expansion does not end.
std::optional<Digits> stack_digits(const Rational& value, std::uint32_t base);

}  // namespace satlin
