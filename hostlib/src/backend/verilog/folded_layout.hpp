#pragma once

#include "backend/verilog/folded_program.hpp"
#include "ir/curve.hpp"
#include "satlin/emit/folded.hpp"

namespace satlin::folded {

/// The width of a DSP block's operands, and of the write port.
inline constexpr Bits block_bits = 16;
inline constexpr Bits write_bits = 16;

/// A satlin_multiplier.
struct Multiplier {
    Bits left = 2;
    Bits right = 2;

    bool is_in_pieces() const;
    std::size_t dsp_blocks() const;
};

/// A part of a memory's word, which goes to the port of satlin_folded_array that has its name.
struct Field {
    std::string_view port;
    Bits width = 1;
    Integer value;
    /// A field that the shape has no use for is not stored, and its port is tied to 0.
    bool is_stored = true;
};

struct Memory {
    std::string_view name;
    std::size_t depth = 0;
    /// From the lowest.
    std::vector<Field> fields;
    /// The write port reaches each 16 bits of a word as a part. This is the first one's number.
    Bits first_part = 0;
    bool is_spram = false;

    Bits address_bits() const;
    Bits width() const;
    Bits parts() const { return (width() + write_bits - 1) / write_bits; }
};

/// All that follows from a shape. The memories' words are laid out here and nowhere else.
class Layout {
public:
    explicit Layout(FoldedShape of);

    /// In the order of FoldedArray::memories.
    std::array<Memory, 3> memories() const;
    /// The write port's address is a part's number, and below it this many bits for the word.
    Bits word_bits() const;
    Memory table_memory() const;
    std::vector<Integer> table_words() const;
    Latencies latencies() const;

    /// How far a job's sum must be shifted up to have the common point.
    Bits shift_of(const Job& job) const;
    /// A job's weight as its lane holds it.
    Integer weight_code(const Rational& weight, Bits shift) const;
    std::array<std::vector<Integer>, 3> assemble(const Net& net, const Program& program) const;

    FoldedShape shape;
    /// A total's fraction bits and width, and an accumulator's width.
    Bits point = 0, total_bits = 0, sum_bits = 0;
    /// The depth of the values' RAM.
    std::size_t words = 0;
    Bits address_bits = 1, shift_bits = 1, place_bits = 1, port_bits = 1, stack_bits = 1,
         curve_bits = 1;
    Multiplier lane;

    /// The parameters of satlin_folded_curves.
    std::vector<CurveTable> tables;
    int degree = 1;
    Bits segment_bits = 1, coefficient_bits = 2;
    Multiplier horner;

private:
    std::vector<Field> row_fields(const Row& row, int kind, std::size_t source,
                                  Integer weight) const;
    std::vector<Field> weight_fields(Integer weights) const;
    std::vector<Field> store_fields(const Job& job, std::size_t target) const;
};

}  // namespace satlin::folded
