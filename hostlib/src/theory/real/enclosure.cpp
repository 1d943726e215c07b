#include "theory/real/enclosure.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/operations.hpp"

namespace satlin {
namespace {

/// Shortening widens an interval by about 2^-kept_bits of its width.
constexpr Bits kept_bits = 64;

Range hull_of(const std::array<Rational, 4>& points) {
    return {std::ranges::min(points), std::ranges::max(points)};
}

Range corners(Operation operation, const Range& a, const Range& b) {
    return hull_of({apply(operation, a.low, b.low), apply(operation, a.low, b.high),
                    apply(operation, a.high, b.low), apply(operation, a.high, b.high)});
}

Range times(const Range& a, const Range& b) {
    return corners(Operation::product, a, b);
}

Range over(const Range& a, const Range& b) {
    return corners(Operation::quotient, a, b);
}

Enclosure enclosure_of(const Range& value, Range error) {
    return {value.low, value.high - value.low, std::move(error)};
}

/// About -log2 of a positive number, and never less.
Bits leading_place(const Rational& width) {
    return bit_length(width.get_den()) - bit_length(width.get_num()) + 1;
}

/// The values of sat(s + shift) - sat(s) for s in `sums`. It is a trapezoid in s whose flat top
/// includes 0 for a shift up and 1 for a shift down.
Range shift_through_clamp(const Range& sums, const Rational& shift) {
    const auto at = [&](const Rational& s) -> Rational {
        return saturate(s + shift) - saturate(s);
    };
    const auto nearest = [&](const Rational& s) { return std::clamp(s, sums.low, sums.high); };
    return hull_of({at(sums.low), at(sums.high), at(nearest(0)), at(nearest(1))});
}

void shorten_range(Range& range, const Rational& width, Bits slack) {
    const Bits places = std::max<Bits>(leading_place(width), 0) + kept_bits;
    if (bit_length(range.low.get_den()) > places + slack)
        range.low = rounded_down(range.low, places);
    if (bit_length(range.high.get_den()) > places + slack) {
        range.high = -rounded_down(-range.high, places);
    }
}

/// The binary places that all numbers in a range, which is more than a point, have in common.
std::optional<Bits> common_places(const Range& range) {
    const Bits places = leading_place(range.high - range.low);
    const Integer differing = floor(scaled(range.low, places)) ^ floor(scaled(range.high, places));
    if (differing < 0) return std::nullopt;
    return places - bit_length(differing);
}

std::optional<Enclosure> enclose_and(const Enclosure& left, const Enclosure& right) {
    if (right.is_exact()) return enclose_and(right, left);
    std::optional<Bits> places = common_places(right.whole());
    if (places && !left.is_exact()) places = std::min(places, common_places(left.whole()));
    if (!places) return std::nullopt;
    const Rational head = apply(Operation::bitwise_and, rounded_down(left.low, *places),
                                rounded_down(right.low, *places));
    // A mask that ends within the known places hides all of the doubt.
    if (left.is_exact() && rounded_down(left.low, *places) == left.low) return Enclosure{head};
    const Rational rest = scaled(1, -*places);
    return Enclosure{head, rest, {-rest, rest}};
}

}  // namespace

void Enclosure::set_exact(const Rational& exact) {
    low = exact;
    if (!is_exact()) spread = error.low = error.high = 0;
}

void Enclosure::add(const Rational& weight, const Enclosure& term) {
    if (sgn(term.low) != 0) low += weight * term.low;
    if (term.is_exact()) return;
    const bool flips = sgn(weight) < 0;
    const Rational widening = weight * term.spread;
    if (flips) low += widening;
    spread += abs(widening);
    error.low += weight * (flips ? term.error.high : term.error.low);
    error.high += weight * (flips ? term.error.low : term.error.high);
}

void Enclosure::saturate() {
    if (is_exact()) {
        if (sgn(low) < 0) low = 0;
        if (low > 1) low = 1;
        return;
    }
    const Range all = whole();
    if (sgn(all.high) <= 0 || all.low >= 1) {
        set_exact(all.low >= 1 ? 1 : 0);
        return;
    }
    if (sgn(all.low) >= 0 && all.high <= 1) return;
    const Range sums = value();
    *this = enclosure_of(
        {satlin::saturate(sums.low), satlin::saturate(sums.high)},
        {shift_through_clamp(sums, error.low).low, shift_through_clamp(sums, error.high).high});
}

void Enclosure::blur(Bits places) {
    if (!is_exact() || bit_length(low.get_num()) <= 2 * places) return;
    const Rational exact = std::exchange(low, rounded_down(low, places));
    if (low != exact) spread = scaled(1, -places);
}

void Enclosure::shorten(Bits slack) {
    if (is_exact()) return;
    Range ends = value();
    shorten_range(ends, spread + doubt(), slack);
    if (has_error()) shorten_range(error, doubt(), slack);
    low = ends.low;
    spread = ends.high - ends.low;
}

std::optional<Enclosure> enclose(Operation operation, const Enclosure& left,
                                 const Enclosure& right) {
    const bool divides = operation == Operation::quotient;
    if (right.is_exact() && (left.is_exact() || (divides && right.low == 0))) {
        return Enclosure{apply(operation, left.low, right.low)};
    }
    if (operation == Operation::bitwise_and) return enclose_and(left, right);
    if (!divides) {
        const auto is_zero = [](const Enclosure& x) { return x.is_exact() && x.low == 0; };
        if (is_zero(left) || is_zero(right)) return Enclosure{};
        // (a + d)(b + e) - ab = d(b + e) + ae
        const Range first = times(left.error, right.whole());
        const Range second = times(left.value(), right.error);
        return enclosure_of(times(left.value(), right.value()),
                            {first.low + second.low, first.high + second.high});
    }
    if (right.whole().contains(0)) return std::nullopt;
    // (a + d)/(b + e) - a/b = (d - e a/b)/(b + e)
    const Range quotient = over(left.value(), right.value());
    const Range lost = times(quotient, right.error);
    return enclosure_of(
        quotient, over({left.error.low - lost.high, left.error.high - lost.low}, right.whole()));
}

}  // namespace satlin
