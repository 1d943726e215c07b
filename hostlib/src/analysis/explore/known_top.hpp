#pragma once

#include <bit>
#include <span>

#include "analysis/explore/fixed.hpp"

namespace satlin::exploring {

/// What is known of a stack: its first `count` digits, which make the fraction `prefix`, and
/// perhaps that nothing follows them.
struct KnownTop {
    Fixed prefix = 0;
    std::uint32_t count = 0;
    bool ended = false;
    Bits digit_bits = 1;

    /// The worth of a 1 in the n-th digit.
    Fixed place(std::uint32_t n) const { return power_of_two(-digit_bits * n); }

    /// The stack lies in [prefix, prefix + spread), or is `prefix` if this is 0.
    Fixed spread() const { return ended ? 0 : place(count); }

    /// The top digit is at depth 0.
    std::uint32_t digit(std::uint32_t depth) const {
        return static_cast<std::uint32_t>(prefix / place(depth + 1) % (Fixed{1} << digit_bits));
    }

    /// How many digits it takes to write `value`.
    std::uint32_t length_of(Fixed value) const {
        const Bits places = point - std::countr_zero(static_cast<std::uint64_t>(value | one));
        return static_cast<std::uint32_t>((places + digit_bits - 1) / digit_bits);
    }

    /// Forgets all but `memory` facts, where each digit is one and so is the end.
    KnownTop first(std::uint32_t memory) const {
        if (count < memory) return *this;
        return {prefix - prefix % place(memory), memory, false, digit_bits};
    }
};

struct Bounds {
    Fixed low = 0;
    Fixed high = 0;
    /// False if the value stays strictly below `high`.
    bool reaches_high = true;

    bool below(Fixed limit) const { return high < limit || (high == limit && !reaches_high); }
};

/// An affine form is its constant and then a coefficient for each stack.
inline Bounds bounds(const Fixed* form, std::span<const KnownTop> stacks) {
    Bounds result{form[0], form[0]};
    for (std::size_t s = 0; s < stacks.size(); ++s) {
        const Fixed coefficient = form[1 + s];
        if (coefficient == 0) continue;
        const Fixed known = times(coefficient, stacks[s].prefix);
        const Fixed unknown = times(coefficient, stacks[s].spread());
        result.low = plus(result.low, plus(known, std::min<Fixed>(unknown, 0)));
        result.high = plus(result.high, plus(known, std::max<Fixed>(unknown, 0)));
        result.reaches_high = result.reaches_high && unknown <= 0;
    }
    return result;
}

}  // namespace satlin::exploring
