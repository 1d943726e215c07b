#pragma once

#include <span>

#include "backend/c/rows.hpp"

namespace satlin::c {

/// Neurons that each delay the one before, kept in a ring so that a tick moves none of them. The
/// ring is stored twice over, so its entries from any head on lie in a row.
struct DelayLine {
    /// The input or neuron that feeds the line, and then its own neurons, which are consecutive.
    std::vector<Signal> taps;
    /// An entry is its code less this.
    std::int64_t centre = 0;

    std::size_t length() const { return (taps.size() + 3) / 4 * 4; }
};

/// Rows that read the same columns, for a kernel of firmware/net/satlin_dense.h.
struct DenseLayer {
    enum class Kind : std::uint8_t { pairs, words, quads };

    /// The kernel's value is (code << lift) - centre.
    struct Column {
        Signal source;
        Bits lift = 0;
        std::int64_t centre = 0;

        bool operator==(const Column&) const = default;
    };
    /// One digit of each weight, which is worth 2^shift. It is one of the kernel's rows.
    struct Lane {
        std::vector<std::int32_t> digits;
        Bits shift = 0;
    };
    /// The row is (constant + its lanes + the rest) * 2^exponent, rounded down.
    struct Cut {
        Row row;
        Bits exponent = 0;
        Integer constant;
        std::vector<Lane> lanes;
        /// The weights of sources that are not columns.
        std::map<Signal, Integer> rest;
    };

    /// With the zeros that fill a row.
    std::size_t width() const;

    Kind kind = Kind::words;
    /// At -O2 a compiler vectorises a row only if it fills whole vectors.
    bool is_vectorised = false;
    std::vector<Column> columns;
    /// The ring that holds the values, if one does.
    std::optional<std::size_t> line;
    std::vector<Cut> rows;
    double cost = 0;
};

/// The quickest for those of the rows that have many terms, if any is quicker than they are alone.
std::optional<DenseLayer> dense_layer(const Datapath& datapath, const Core& core,
                                      std::span<const DelayLine> lines, std::span<const Row> rows);

/// The lanes that `satlin_weigh` works out at once.
inline constexpr std::size_t table_lanes = 8;

/// Rows cut up as firmware/net/satlin_packed.h describes.
struct PackedLayer {
    enum class Form : std::uint8_t {
        table,          ///< The weights are in a table, and products add up in 32 bits.
        constants,      ///< The same, with the weights as constants in the code.
        long_constants  ///< Those, with products that add up in 64 bits.
    };

    /// One digit of each of a row's weights.
    struct Lane {
        /// By column.
        std::vector<std::int32_t> digits;
        /// The worth of a digit's last place is 2^exponent.
        Bits exponent = 0;
        /// By plane: a bound on the size of the lane times the plane. It fits the form's integers.
        std::vector<std::int64_t> reach;
    };
    struct Cut {
        Row row;
        std::vector<Lane> lanes;
    };

    /// The place in a column's code at which a plane begins. It is negative below the last place.
    Bits first_bit(const Format& column, std::size_t plane) const;
    /// A bound on the size of the column's piece in a plane; 0 if it has none.
    Integer reach(const Format& column, std::size_t plane) const;

    bool is_written_out() const { return form != Form::table; }

    Form form = Form::table;
    std::vector<Signal> columns;
    /// By column. One that is unsigned is at most 1.
    std::vector<Format> formats;
    /// The most that any column has. Plane 0 begins at that place.
    Bits fraction = 0;
    std::size_t planes = 1;
    /// The top plane has all the bits that are left.
    Bits plane_bits = 1;
    std::vector<Cut> rows;
    /// If no piece is 0.
    double cost = 0;
};

/// The quickest way to cut up these rows, if they fit.
std::optional<PackedLayer> packed_layer(const Datapath& datapath, const Core& core,
                                        std::span<const Row> rows, PackedLayer::Form form);

/// A row as products of 32 bits by 32, in a total whose last place is 2^exponent. At an exponent of
/// -32 the result is the total's high word.
struct LongSum {
    Row row;
    Bits exponent = 0;
};

/// The sums that are not written as the Datapath has them.
struct Kernels {
    std::vector<DelayLine> lines;
    std::vector<DenseLayer> dense;
    std::vector<PackedLayer> packed;
    std::map<Signal, LongSum> long_sums;
    /// Of every row in those, by its target.
    std::map<Signal, Format> formats;
};

/// `is_array` tells which lets are held in arrays.
Kernels choose_kernels(const Datapath& datapath, const COptions& options,
                       const std::vector<bool>& is_array);

/// How far an input's code, less half of its range, can be shifted up within 32 bits.
inline Bits room_of_input(const Format& input) {
    return 31 - input.fraction;
}

}  // namespace satlin::c
