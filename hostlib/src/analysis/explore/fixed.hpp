#pragma once

#include "ir/tick_graph.hpp"
#include "satlin/support/error.hpp"

namespace satlin::exploring {

/// Ends an exploration that cannot give a graph.
class Unproved : public Error {
public:
    using Error::Error;
};

// Exact arithmetic on machine words. It gives up where it would have to round or wrap.

using Fixed = TickGraph::Fixed;
inline constexpr Bits point = TickGraph::point;
inline constexpr Fixed one = Fixed{1} << point;

[[noreturn]] inline void give_up_on_size() {
    throw Unproved("a value outside the stacks needs more than {} bits on one side of the point",
                   point);
}

inline Fixed to_fixed(const Rational& value) {
    const Bits places = fraction_bits(value);
    if (places > point || bit_length(value.get_num()) - places >= 63 - point) give_up_on_size();
    return value.get_num().get_si() * (one >> places);
}

inline Fixed plus(Fixed a, Fixed b) {
    Fixed sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) give_up_on_size();
    return sum;
}

inline Fixed times(Fixed a, Fixed b) {
    const auto wide = static_cast<__int128>(a) * b;
    const auto product = static_cast<Fixed>(wide >> point);
    if (static_cast<__int128>(product) << point != wide) give_up_on_size();
    return product;
}

/// 2^exponent.
inline Fixed power_of_two(Bits exponent) {
    if (exponent < -point || exponent >= 63 - point) give_up_on_size();
    return Fixed{1} << (point + exponent);
}

}  // namespace satlin::exploring
