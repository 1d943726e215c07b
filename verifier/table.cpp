// Proves how near a table is to its function, segment by segment, from the function's Taylor
// series.

#include "datapath.hpp"

namespace verifier {
namespace {

constexpr int taylor_order = 26;

/// The coefficients of f(x + half * u) in u, given f(x). Each function obeys f' = a f - b f^2.
Box taylor_series(Kind function, const Interval& value, Upper half) {
    Box series{value};
    for (int k = 0; k < taylor_order; ++k) {
        Interval slope = function == Kind::reciprocal ? 0 : series[k];
        for (int j = 0; j <= k && function != Kind::exp; ++j) slope += -(series[j] * series[k - j]);
        series.push_back(slope * half * inverse(k + 1));
    }
    return series;
}

/// Bounds a polynomial on [-1, 1]. Between two samples it is near their chord.
Upper largest_value(const Box& polynomial, std::int64_t sample_bits) {
    Upper largest;
    for (std::int64_t i = -(1 << sample_bits); i <= 1 << sample_bits; ++i) {
        Interval value;
        for (std::size_t k = polynomial.size(); k-- > 0;)
            value = value * Upper(i, -sample_bits) + polynomial[k];
        largest = std::max(largest, value.magnitude());
    }
    Upper bend;
    for (std::int64_t k = 2; k < std::ssize(polynomial); ++k)
        bend += polynomial[k].magnitude() * (k * (k - 1));
    return largest + bend.shifted(-2 * sample_bits - 3);
}

/// The most that the function, within `half` of a centre, is from a polynomial over [0, 1].
Upper distance(Kind function, const Interval& centre, Upper half, const Box& polynomial) {
    Box difference = taylor_series(function, curve(function, centre), half);
    // The last segment of an exp ends half a step past 0, which is at most 1/2.
    const Interval values =
        function == Kind::exp ? Interval{0, 2} : curve(function, centre + Interval::within(half));
    const Upper remainder = taylor_series(function, values, half).back().magnitude();
    difference.back() = 0;
    // By Horner's rule, at (1 + u) / 2.
    Box moved(difference.size());
    for (std::size_t power = polynomial.size(); power-- > 0;) {
        for (std::size_t k = moved.size(); k-- > 0;)
            moved[k] = (moved[k] + (k > 0 ? moved[k - 1] : 0)) * Upper(1, -1);
        moved[0] += polynomial[power];
    }
    for (std::size_t k = 0; k < moved.size(); ++k) difference[k] += -moved[k];
    return largest_value(difference, polynomial.size() > 4 ? 6 : 4) + remainder;
}

}  // namespace

Table::Table(const Json& table)
    : function(kind_named(table.at("function"))),
      fraction(integer_of(table.at("fraction"), 0, 62)) {
    allow_fields(table, {"function", "fraction", "argument_bits", "offset_bits", "guard_bits",
                         "first_segment", "segments"});
    const std::int64_t argument_bits = integer_of(table.at("argument_bits"), 0, 62);
    const std::int64_t length = integer_of(table.at("offset_bits"), 1, 62) - argument_bits;
    const std::int64_t guard_bits = integer_of(table.at("guard_bits"), 0, 62);
    const std::int64_t first = integer_of(table.at("first_segment"), -most_bits, most_bits);
    const Json::array_t& segments = list_of(table, "segments");
    const Upper start(first, length);
    const Upper stop(first + std::ssize(segments), length);
    end = stop.exact();
    require(
        !segments.empty() && (function == Kind::sigmoid || (function == Kind::exp && stop <= 0) ||
                              (function == Kind::reciprocal && start >= 1)),
        "a table is not within the domain of a sigmoid, an exp or a reciprocal");

    // An argument stands for the middle of the sums that are cut to it. The first and the last
    // also stand for all sums beyond them.
    const Interval half_step = Upper(1, -argument_bits - 1);
    const Interval at_first = curve(function, start + half_step);
    const Interval at_last = curve(function, stop - half_step);
    const bool falls = function == Kind::reciprocal;
    const Upper by_argument = std::max({half_step.high.shifted(function == Kind::sigmoid ? -2 : 0),
                                        (at_first - (falls ? 1 : 0)).magnitude(),
                                        (at_last - (falls ? inverse(stop) : 1)).magnitude()});
    for (std::int64_t i = 0; i < std::ssize(segments); ++i) {
        report_work();
        Box polynomial;
        for (const Json& code : segments[i].get_ref<const Json::array_t&>()) {
            const std::int64_t places = fraction + (polynomial.empty() ? 0 : guard_bits);
            polynomial.emplace_back(Upper(integer_of(code, -(1L << 61), 1L << 61), -places));
        }
        require(polynomial.size() <= taylor_order, "a table's degree is too high");
        const Upper roundings =
            Upper(1, -fraction - 1) + Upper(std::max<std::int64_t>(std::ssize(polynomial) - 2, 0),
                                            -fraction - guard_bits - 1);
        const Interval centre = Upper(2 * (first + i) + 1, length - 1) + half_step;
        error = std::max(error, distance(function, centre, Upper(1, length - 1), polynomial) +
                                    roundings + by_argument);
    }
}

}  // namespace verifier
