#pragma once

#include <gmpxx.h>

#include <cstdint>

namespace satlin {

using Integer = mpz_class;
/// Always in lowest terms. Make one from two integers with `ratio`.
using Rational = mpq_class;
/// A count of bits or a binary exponent.
using Bits = std::int64_t;

Rational ratio(const Integer& numerator, const Integer& denominator);

/// value * 2^exponent.
Rational scaled(const Rational& value, Bits exponent);

/// Whether the denominator is a power of two, so that the value is exact in binary.
bool is_dyadic(const Rational& value);

/// How many binary places a dyadic value has.
Bits fraction_bits(const Rational& dyadic);

/// The exponent of the lowest set bit of a dyadic value that is not zero: 12 gives 2, 3/8 gives -3.
Bits lowest_bit(const Rational& dyadic);

/// Whether the value is 2^n for some integer n, which `lowest_bit` then gives.
bool is_power_of_two(const Rational& value);

/// The bits in the magnitude; none for zero.
Bits bit_length(const Integer& value);

Integer floor(const Rational& value);

/// The greatest multiple of 2^-places that is not above the value.
Rational rounded_down(const Rational& value, Bits places);

/// The clamp to [0, 1].
Rational saturate(const Rational& value);

/// A closed interval.
struct Range {
    Rational low = 0;
    Rational high = 1;

    bool contains(const Rational& value) const { return low <= value && value <= high; }
    bool operator==(const Range&) const = default;
};

}  // namespace satlin
