#pragma once

#include <string_view>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// The value of a formula in a word's length n, such as 2*log(n)+4, rounded up. It has numbers, n,
/// + - * /, parentheses, sqrt, which is rounded up, and log, which is max(1, ceil(log2)).
/// Throws InputError with the cause for any other text, or a division by zero.
Integer space_bound(std::string_view formula, std::uint64_t n);

}  // namespace satlin
