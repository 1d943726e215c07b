#include "ir/curve.hpp"

#include <mpfr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

constexpr std::int64_t max_segments = 1 << 17;
/// Values that polynomials are fitted to have this many more places than the table.
constexpr Bits fitting_bits = 24;

/// What is known of a function f.
struct Facts {
    /// Outside these arguments, f moves by at most a quarter of the last place.
    std::int64_t low;
    std::int64_t high;
    /// |f'| <= 2^slope_exponent and |f''| <= 2^bend_exponent.
    Bits slope_exponent;
    Bits bend_exponent;
    /// A table's segments are 2^-segment_bits long.
    Bits segment_bits;
};

Facts facts_of(const Curve& curve, Bits places) {
    // 0.7 is above ln 2.
    const std::int64_t tail = (7 * (places + 2) + 9) / 10;
    if (curve.function == Function::sigmoid) return {-tail, tail, -2, -3, 2};
    if (curve.function == Function::exp) return {-tail, 0, 0, 0, 3};
    return {1, curve.reach, 0, 1, 4};
}

/// Bounds |the n-th derivative| / n!, for n >= 2. The sigmoid's follows from its partial fractions,
/// whose poles are at the odd multiples of pi i.
double taylor_bound(Function function, int n) {
    if (function == Function::sigmoid) return 2.2 / std::pow(std::numbers::pi, n + 1);
    return function == Function::exp ? 1 / std::tgamma(n + 1) : 1;
}

/// The function to the nearest multiple of 2^-places, or next to it in a near tie.
Rational function_at(Function function, const Rational& argument, Bits places) {
    Rational value;
    if (function == Function::reciprocal) {
        value = 1 / argument;
    } else {
        mpfr_t power;
        mpfr_init2(power, places + 64);
        mpfr_set_q(power, argument.get_mpq_t(), MPFR_RNDN);
        mpfr_exp(power, power, MPFR_RNDN);
        mpfr_get_q(value.get_mpq_t(), power);
        mpfr_clear(power);
        if (function == Function::sigmoid) value /= 1 + value;
    }
    return rounded_down(value + scaled(1, -places - 1), places);
}

/// Chebyshev's nodes on [0, 1], to 16 places, which keeps the tables the same on every computer.
std::vector<Rational> chebyshev_nodes(int count) {
    std::vector<Rational> nodes(count);
    for (int i = 0; i < count; ++i) {
        const double node = (1 - std::cos(std::numbers::pi * (i + 0.5) / count)) / 2;
        nodes[i] = scaled(std::lround(std::ldexp(node, 16)), -16);
    }
    return nodes;
}

/// By node: the coefficients of the polynomial that is 1 there and 0 at the others.
std::vector<std::vector<Rational>> lagrange_basis(const std::vector<Rational>& nodes, Bits places) {
    std::vector<std::vector<Rational>> basis;
    for (const Rational& own : nodes) {
        std::vector<Rational>& terms = basis.emplace_back(1, 1);
        for (const Rational& other : nodes) {
            if (other == own) continue;
            terms.emplace_back();
            for (std::size_t k = terms.size(); k-- > 0;)
                terms[k] = ((k > 0 ? terms[k - 1] : 0) - other * terms[k]) / (own - other);
        }
        for (Rational& term : terms) term = rounded_down(term, places);
    }
    return basis;
}

std::int64_t rounded_product(std::int64_t left, std::int64_t right, Bits dropped) {
    const __int128 half = __int128{1} << (dropped - 1);
    return static_cast<std::int64_t>((static_cast<__int128>(left) * right + half) >> dropped);
}

}  // namespace

std::string_view to_string(Function function) {
    constexpr std::array names{"sigmoid", "exp", "reciprocal"};
    return names.at(static_cast<std::size_t>(function));
}

// A chord of length h is within h^2 |f''| / 8 of f, which takes half of the distance allowed.
Knots::Knots(const Curve& of) : curve(of) {
    const Facts facts = facts_of(curve, curve.bits);
    spacing_bits = std::max<Bits>(0, (curve.bits + facts.bend_exponent - 1) / 2);
    first = facts.low * (std::int64_t{1} << spacing_bits);
    last = facts.high << spacing_bits;
}

Rational Knots::value(std::int64_t knot) const {
    return function_at(curve.function, argument(knot), curve.bits + 2);
}

Rational curve_at(const Curve& curve, const Rational& argument) {
    const Knots knots(curve);
    const Rational place = scaled(argument, knots.spacing_bits);
    if (place <= knots.first) return knots.value(knots.first);
    if (place >= knots.last) return knots.value(knots.last);
    const std::int64_t before = floor(place).get_si();
    const Rational start = knots.value(before);
    return start + (knots.value(before + 1) - start) * (place - before);
}

// In last places, the error is at most 1/2 from the fit, 1/4 from cutting or clamping the argument,
// 1/2 each from c[0] and the last rounding, and under 1/4 from all that has guard bits.
CurveTable::CurveTable(const Curve& of, Bits fraction_bits) : curve(of), fraction(fraction_bits) {
    const Facts facts = facts_of(curve, fraction);
    argument_bits = fraction + 1 + facts.slope_exponent;
    offset_bits = argument_bits - facts.segment_bits;
    first_segment = facts.low * (std::int64_t{1} << facts.segment_bits);
    segments = (facts.high - facts.low) << facts.segment_bits;
    if (segments > max_segments || bit_length(facts.high) + argument_bits > 62) {
        throw LimitError("the table of a {} up to {} with {} fraction bits would be too long",
                         to_string(curve.function), facts.high, fraction);
    }
    const auto fit_error = [&](int nodes) {
        const double quarter_segment = std::exp2(-facts.segment_bits - 2);
        return 2.04 * taylor_bound(curve.function, nodes) * std::pow(quarter_segment, nodes);
    };
    while (fit_error(degree + 1) > std::exp2(-fraction - 1)) ++degree;
    guard_bits = 2 + std::bit_width(static_cast<unsigned>(degree - 1));

    const Bits places = fraction + fitting_bits;
    const std::vector<Rational> nodes = chebyshev_nodes(degree + 1);
    const std::vector<std::vector<Rational>> basis = lagrange_basis(nodes, places);
    // An argument stands for the middle of the sums that are cut to it.
    const Rational middle = scaled(1, -argument_bits - 1);
    for (std::int64_t segment = first_segment; segment < first_segment + segments; ++segment) {
        std::vector<Rational> fit(nodes.size());
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const Rational argument = scaled(segment + nodes[i], -facts.segment_bits) + middle;
            const Rational value = function_at(curve.function, argument, places);
            for (std::size_t k = 0; k < fit.size(); ++k) fit[k] += value * basis[i][k];
        }
        if (degree > 1) {
            // 4t - 10t^2/3 is the nearest to 1 in least squares, and is never further than 1 from
            // it, so this makes up for most of the rounding of c[0].
            const Rational lost =
                fit[0] - rounded_down(fit[0] + scaled(1, -fraction - 1), fraction);
            fit[1] += 4 * lost;
            fit[2] -= ratio(10, 3) * lost;
        }
        for (std::size_t k = 0; k < fit.size(); ++k) {
            const Rational code = scaled(fit[k], fraction + (k > 0 ? guard_bits : 0));
            coefficients.push_back(floor(code + ratio(1, 2)).get_si());
        }
    }
}

std::int64_t CurveTable::code(std::int64_t argument) const {
    argument = std::clamp(argument, first_argument(), last_argument()) - first_argument();
    const std::int64_t segment = argument >> offset_bits;
    const std::int64_t offset = argument - (segment << offset_bits);
    std::int64_t value = coefficient(segment, degree);
    for (int power = degree - 1; power > 0; --power)
        value = coefficient(segment, power) + rounded_product(value, offset, offset_bits);
    value = coefficient(segment, 0) + rounded_product(value, offset, offset_bits + guard_bits);
    return std::clamp<std::int64_t>(value, 0, std::int64_t{1} << fraction);
}

}  // namespace satlin
