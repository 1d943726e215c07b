#pragma once

#include <vector>

#include "satlin/net/net.hpp"

namespace satlin {

/// The most fraction bits that a curve has in fixed point, and the fewest.
inline constexpr Bits max_curve_bits = 48;
inline constexpr Bits min_curve_bits = 4;

/// "sigmoid", "exp" or "reciprocal".
std::string_view to_string(Function function);

/// The points that a curve joins with straight lines. It is level before the first and after the
/// last.
struct Knots {
    explicit Knots(const Curve& of);

    Rational argument(std::int64_t knot) const { return scaled(knot, -spacing_bits); }
    Rational value(std::int64_t knot) const;

    Curve curve;
    Bits spacing_bits = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;
};

/// The curve's exact value.
Rational curve_at(const Curve& curve, const Rational& argument);

/// A CurveTable is within this many last places of its function, whatever the sum.
inline constexpr int curve_error_places = 2;

/// A curve in fixed point: a polynomial on each of some equal segments, by Horner's rule.
///
///     a = clamp(floor(sum * 2^argument_bits), first_argument(), last_argument()) -
///     first_argument() c = the coefficients of segment a >> offset_bits        t = a mod
///     2^offset_bits v = c[degree], and then v = c[k] + round(v * t, offset_bits) for k = degree -
///     1, ..., 1 code = clamp(c[0] + round(v * t, offset_bits + guard_bits), 0, 2^fraction)
///
/// Here round(x, n) is floor((x + 2^(n - 1)) / 2^n). A sigmoid of 15 fraction bits has 96 segments
/// of degree 2, and its t, c[1] and c[2] fit 16 bits with their signs.
struct CurveTable {
    /// Throws LimitError if the table would be too long.
    CurveTable(const Curve& of, Bits fraction_bits);

    std::int64_t first_argument() const { return first_segment * (std::int64_t{1} << offset_bits); }
    std::int64_t last_argument() const { return first_argument() + (segments << offset_bits) - 1; }
    std::int64_t coefficient(std::int64_t segment, int power) const {
        return coefficients[segment * (degree + 1) + power];
    }
    /// From floor(sum * 2^argument_bits), which need not be clamped yet.
    std::int64_t code(std::int64_t argument) const;

    Curve curve;
    Bits fraction = 0;
    Bits argument_bits = 0;
    /// At least 1.
    Bits offset_bits = 0;
    /// Coefficients other than c[0] have this many more fraction bits than the result.
    Bits guard_bits = 0;
    /// At least 1.
    int degree = 1;
    std::int64_t first_segment = 0;
    std::int64_t segments = 0;
    /// Segment after segment, from c[0] up.
    std::vector<std::int64_t> coefficients;
};

}  // namespace satlin
