#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::c {

/// The lanes that `satlin_weigh` works out at once.
inline constexpr std::size_t table_lanes = 8;

/// Of a value or a weight, so that either fits an int64_t with room to round.
inline constexpr Bits most_packed_bits = 62;

/// One digit of each of a row's weights.
struct Lane {
    /// By column.
    std::vector<std::int16_t> digits;
    /// The worth of a digit's last place is 2^exponent.
    Bits exponent = 0;
    /// By plane: a bound on the size of the lane times the plane. It is below 2^31.
    std::vector<std::int64_t> reach;
};

struct PackedRow {
    /// A let or a neuron.
    Signal target;
    /// Of the sum, without the low bits that its target drops.
    Format format;
    Rational bias;
    std::vector<Lane> lanes;
};

/// Sums that read much the same signals, cut up as firmware/net/satlin_packed.h describes.
struct PackedLayer {
    /// The place in a column's code at which a plane begins. It is negative below the last place.
    Bits first_bit(const Format& column, std::size_t plane) const;
    /// A bound on the size of the column's piece in a plane; 0 if it has none.
    Integer reach(const Format& column, std::size_t plane) const;

    std::vector<Signal> columns;
    /// By column. One that is unsigned is at most 1.
    std::vector<Format> formats;
    /// The most that any column has. Plane 0 begins at that place.
    Bits fraction = 0;
    std::size_t planes = 1;
    /// The top plane has all the bits that are left.
    Bits plane_bits = 1;
    std::vector<PackedRow> rows;
};

/// The sums that are quicker packed than written out. Lets come before neurons, and both in order.
/// `is_array` tells which lets are held in arrays.
std::vector<PackedLayer> pack(const Datapath& datapath, const std::vector<bool>& is_array);

}  // namespace satlin::c
