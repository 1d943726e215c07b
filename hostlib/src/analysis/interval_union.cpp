#include "analysis/interval_union.hpp"

#include <algorithm>
#include <cmath>

namespace satlin {
namespace {

/// Below this, the rounding error of a product may itself underflow.
constexpr double tiny = 0x1p-900;

End negated(const End& end) {
    return {-end.at, end.open};
}

/// Whether `a` reaches further up than `b`.
bool tops(const End& a, const End& b) {
    return a.at > b.at || (a.at == b.at && b.open && !a.open);
}

/// An upper end for rounded + error. Overflow makes the error NaN, and the end infinite.
End upper_end(double rounded, double error, bool open) {
    if (!std::isfinite(error)) return {infinity, true};
    if (error > 0) return {std::nextafter(rounded, infinity), true};
    return {rounded, open || error < 0};
}

End upper_sum(const End& a, const End& b) {
    const double sum = a.at + b.at;
    const double b_part = sum - a.at;
    return upper_end(sum, (a.at - (sum - b_part)) + (b.at - b_part), a.open || b.open);
}

End upper_product(double weight, const End& end) {
    if (end.at == 0) return end;
    if (weight == 0) return {0};
    const double product = weight * end.at;
    if (std::abs(product) < tiny) return {(weight > 0) == (end.at > 0) ? 2 * tiny : 0, true};
    return upper_end(product, std::fma(weight, end.at, -product), end.open);
}

End upper_product(const Interval& weight, const Interval& value) {
    const End& end = weight.high.at > 0 ? value.high : value.low;
    return upper_product(end.at > 0 ? weight.high.at : weight.low.at, end);
}

Interval negated(const Interval& value) {
    return {negated(value.high), negated(value.low)};
}

bool touch(const Interval& lower, const Interval& upper) {
    return upper.low.at < lower.high.at ||
           (upper.low.at == lower.high.at && !(upper.low.open && lower.high.open));
}

/// Merges each part into the one before it if `joins` says so.
void merge_neighbours(IntervalUnion& parts, const auto& joins) {
    std::size_t last = 0;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (!joins(parts[last], parts[i])) {
            parts[++last] = parts[i];
        } else if (tops(parts[i].high, parts[last].high)) {
            parts[last].high = parts[i].high;
        }
    }
    parts.resize(last + 1);
}

End grid_point_under(const End& high, int places) {
    const double steps = std::ldexp(high.at, places);
    return {std::ldexp(high.open ? std::ceil(steps) - 1 : std::floor(steps), -places)};
}

End grid_point_over(const End& high, int places) {
    const double at = std::ldexp(std::ceil(std::ldexp(high.at, places)), -places);
    return {at, high.open || at != high.at};
}

}  // namespace

double above(const Rational& value) {
    const Bits digits = bit_length(value.get_num());
    const Bits exponent = digits - bit_length(value.get_den());
    const bool positive = value > 0;
    if (exponent > 1000) return positive ? infinity : -0x1p1000;
    if (exponent < -1000) return positive ? 0x1p-1000 : 0;
    const double towards_zero = value.get_d();
    const bool suffices =
        !positive || (is_dyadic(value) && (digits <= 53 || value == towards_zero));
    return suffices ? towards_zero : std::nextafter(towards_zero, infinity);
}

double below(const Rational& value) {
    return -above(-value);
}

Interval Interval::around(const Rational& value) {
    const double high = above(value);
    const bool short_dyadic =
        is_dyadic(value) && bit_length(value.get_num()) <= 53 && fraction_bits(value) < 1000;
    const double low = short_dyadic ? high : below(value);
    return {{low}, {high}};
}

Interval operator+(const Interval& left, const Interval& right) {
    return {negated(upper_sum(negated(left.low), negated(right.low))),
            upper_sum(left.high, right.high)};
}

Interval times(const Interval& weight, const Interval& value) {
    return {negated(upper_product(weight, negated(value))), upper_product(weight, value)};
}

Interval saturate(Interval value) {
    if (value.high.at <= 0) return Interval::point(0);
    if (value.low.at >= 1) return Interval::point(1);
    if (value.low.at < 0) value.low = {0};
    if (value.high.at > 1) value.high = {1};
    return value;
}

void tidy(IntervalUnion& parts, std::size_t most) {
    if (parts.size() < 2) return;
    std::sort(parts.begin(), parts.end(), [](const Interval& a, const Interval& b) {
        return tops(negated(a.low), negated(b.low));
    });
    merge_neighbours(parts, touch);
    if (parts.size() <= most) return;
    std::vector<double> gaps(parts.size() - 1);
    for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = parts[i + 1].low.at - parts[i].high.at;
    const auto widest_closed = gaps.end() - static_cast<std::ptrdiff_t>(most);
    std::nth_element(gaps.begin(), widest_closed, gaps.end());
    merge_neighbours(parts, [&](const Interval& lower, const Interval& upper) {
        return upper.low.at - lower.high.at <= *widest_closed;
    });
}

void keep_grid(IntervalUnion& parts, Bits places) {
    if (places >= std::numeric_limits<double>::digits) return;
    for (Interval& part : parts) {
        part = {negated(grid_point_under(negated(part.low), static_cast<int>(places))),
                grid_point_under(part.high, static_cast<int>(places))};
    }
    std::erase_if(parts, [](const Interval& part) { return part.low.at > part.high.at; });
}

void widen(IntervalUnion& parts, const IntervalUnion& old, int places) {
    for (Interval& part : parts) {
        if (std::ranges::find(old, part.low, &Interval::low) == old.end()) {
            part.low = negated(grid_point_over(negated(part.low), places));
        }
        if (std::ranges::find(old, part.high, &Interval::high) == old.end()) {
            part.high = grid_point_over(part.high, places);
        }
    }
    tidy(parts, parts.size());
}

}  // namespace satlin
