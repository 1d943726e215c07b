#include "analysis/value_set.hpp"

#include <algorithm>
#include <cmath>

namespace satlin {
namespace {

constexpr Interval whole_line{{-infinity, true}, {infinity, true}};

double magnitude_of(const Interval& part) {
    return std::max(-part.low.at, part.high.at);
}

/// The least magnitude in the part, other than zero.
double nearest_to_zero(const Interval& part, Bits places) {
    const double spacing = std::abs(places) < 1000 ? std::ldexp(1, static_cast<int>(-places)) : 0;
    return std::max({part.low.at, -part.high.at, spacing});
}

bool is_zero(const Interval& part) {
    return magnitude_of(part) == 0;
}

Interval product_of(const Interval& left, const Interval& right) {
    if (is_zero(left) || is_zero(right)) return Interval::point(0);
    if (magnitude_of(left) == infinity || magnitude_of(right) == infinity) {
        return left.low.at >= 0 && right.low.at >= 0 ? Interval{{0}, whole_line.high} : whole_line;
    }
    const Interval one = times(Interval::point(left.low.at), right);
    const Interval other = times(Interval::point(left.high.at), right);
    return {{std::min(one.low.at, other.low.at)}, {std::max(one.high.at, other.high.at)}};
}

/// Holds 1 / x for each x in the part other than zero.
Interval reciprocal_of(const Interval& part, Bits places) {
    const double nearest = nearest_to_zero(part, places);
    const double farthest = magnitude_of(part);
    const double most = nearest == 0 ? infinity : above(1 / Rational(nearest));
    const double least = farthest == infinity ? 0 : below(1 / Rational(farthest));
    return {{part.low.at < 0 ? -most : least}, {part.high.at > 0 ? most : -least}};
}

/// Clearing bits lowers a number, and two negative ones give at least their sum.
Interval and_of(const Interval& left, const Interval& right) {
    if (left.low.at >= 0 && right.low.at >= 0)
        return {{0}, {std::min(left.high.at, right.high.at)}};
    if (left.low.at >= 0) return {{0}, left.high};
    if (right.low.at >= 0) return {{0}, right.high};
    return {{(left + right).low.at}, {std::max(left.high.at, right.high.at)}};
}

Bits places_of_quotient(const ValueSet& numerator, const ValueSet& denominator) {
    if (numerator.places == no_places || denominator.greatest_magnitude() == 0) return no_places;
    if (!denominator.has_only_single_bits()) return endless;
    return places_of_product(numerator.places, std::ilogb(denominator.greatest_magnitude()));
}

}  // namespace

Bits places_of(const Rational& value) {
    if (value == 0) return no_places;
    return is_dyadic(value) ? -lowest_bit(value) : endless;
}

Bits places_of_product(Bits a, Bits b) {
    if (a == no_places || b == no_places) return no_places;
    return a == endless || b == endless ? endless : std::clamp(a + b, no_places + 1, endless);
}

void ValueSet::reduce() {
    keep_grid(parts, std::max<Bits>(places, 0));
    if (!std::ranges::all_of(parts, &Interval::is_point)) return;
    places = no_places;
    for (const Interval& part : parts) {
        if (part.low.at == 0) continue;
        places = std::max(places, part.low.at == 1 ? 0 : places_of(part.low.at));
    }
}

double ValueSet::greatest_magnitude() const {
    return magnitude_of(hull(parts));
}

double ValueSet::least_magnitude() const {
    double least = infinity;
    for (const Interval& part : parts) {
        if (!is_zero(part)) least = std::min(least, nearest_to_zero(part, places));
    }
    return least;
}

bool ValueSet::may_be_zero() const {
    return std::ranges::any_of(
        parts, [](const Interval& part) { return part.low.at <= 0 && part.high.at >= 0; });
}

bool ValueSet::has_only_single_bits() const {
    return std::ranges::all_of(parts, [](const Interval& part) {
        return part.is_point() && (is_zero(part) || is_power_of_two(magnitude_of(part)));
    });
}

ValueSet combined(Operation operation, const ValueSet& left, const ValueSet& right) {
    ValueSet set;
    for (const Interval& first : left.parts) {
        for (const Interval& second : right.parts) {
            if (operation == Operation::product) {
                set.parts.push_back(product_of(first, second));
            } else if (operation == Operation::bitwise_and) {
                set.parts.push_back(and_of(first, second));
            } else if (!is_zero(second)) {
                set.parts.push_back(product_of(first, reciprocal_of(second, right.places)));
            }
        }
    }
    // A denominator that is always zero leaves no value, and so any will do.
    if (set.parts.empty()) set.parts.push_back(Interval::point(0));
    set.places = operation == Operation::product    ? places_of_product(left.places, right.places)
                 : operation == Operation::quotient ? places_of_quotient(left, right)
                                                    : std::min(left.places, right.places);
    return set;
}

ValueSet squared(const ValueSet& set) {
    ValueSet squares{{}, places_of_product(set.places, set.places)};
    for (const Interval& part : set.parts) {
        Interval& square = squares.parts.emplace_back(product_of(part, part));
        if (square.low.at < 0) square.low = {0};
    }
    return squares;
}

}  // namespace satlin
