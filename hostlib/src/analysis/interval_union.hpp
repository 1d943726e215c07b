#pragma once

#include <limits>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The least double that is not below the value; infinity for a value past 2^1000.
double above(const Rational& value);
/// The greatest double that is not above the value, likewise.
double below(const Rational& value);

/// One end of an interval. An open end is not part of it.
struct End {
    double at = 0;
    bool open = false;

    bool operator==(const End&) const = default;
};

/// Arithmetic on intervals rounds outward, and only when a result is not exact.
struct Interval {
    End low;
    End high;

    static Interval point(double value) { return {{value}, {value}}; }
    static Interval around(const Rational& value);

    bool is_point() const { return low.at == high.at; }
    bool operator==(const Interval&) const = default;
};

Interval operator+(const Interval& left, const Interval& right);
/// `weight` comes from Interval::around.
Interval times(const Interval& weight, const Interval& value);
Interval saturate(Interval value);

/// Ascending and disjoint, once tidied.
using IntervalUnion = std::vector<Interval>;

/// Sorts, merges what touches, and closes the narrowest gaps until `most` parts are left.
void tidy(IntervalUnion& parts, std::size_t most);

/// Shrinks each part to the multiples of 2^-places in it. The parts lie in [0, 1].
void keep_grid(IntervalUnion& parts, Bits places);

/// Moves every end that `old` does not have out to a multiple of 2^-places.
void widen(IntervalUnion& parts, const IntervalUnion& old, int places);

inline Interval hull(const IntervalUnion& parts) {
    return {parts.front().low, parts.back().high};
}

}  // namespace satlin
