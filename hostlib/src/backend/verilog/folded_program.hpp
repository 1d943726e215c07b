#pragma once

#include <variant>

#include "satlin/emit/folded.hpp"

namespace satlin::folded {

inline constexpr std::size_t max_rows = std::size_t{1} << 22;

/// An array's first two inputs are constants, for biases: 1, and a value's last place.
inline constexpr std::size_t constant_inputs = 2;

struct Source {
    bool is_input = true;
    /// An input, or a slot: the neurons and then the lets.
    std::size_t index = 0;
};

/// Each weight is given as its lane and its integer code.
struct Multiply {
    Source source;
    std::vector<std::pair<std::size_t, Integer>> weights;
};

/// What becomes of a sum. rtl/satlin_folded_array.sv has the same fields.
struct Store {
    std::size_t slot = 0;
    Bits dropped = 0;
    std::size_t port = 0;
    bool is_let = false;
    bool has_integer_bit = false;
    bool checked = false;
    bool halts = false;

    std::size_t stack = 0;
    Integer own;
    Integer feeders;
    Bits place = 0;
    bool spills = false;
    bool fills = false;
    bool restarts = false;
};

struct Wait {};
struct Finish {};
using Row = std::variant<Wait, Multiply, Store, Finish>;

/// A row's source is read this many rows before it.
inline constexpr std::size_t read_ahead = 2;

/// The rows that load the initial state, and then those of a tick.
struct Program {
    std::vector<Row> rows;
    std::size_t loading_rows = 0;
};

/// The width of a DSP block's operands.
inline constexpr Bits block_bits = 16;

/// Whether the lanes multiply in pieces of `block_bits`, which makes every store a row later.
bool multiplies_in_pieces(const FoldedShape& shape);

/// Uses the shape's lanes, neurons and formats, which must be enough for the net.
Program schedule(const Datapath& datapath, const FoldedShape& shape);

/// The widths of a row's fields.
struct RowLayout {
    explicit RowLayout(const FoldedShape& shape);

    Bits address = 1;
    Bits source = 1;
    Bits place = 1;
    Bits port = 1;
    Bits stack = 1;
    Bits width = 1;
};

inline constexpr Bits write_bits = 16;

}  // namespace satlin::folded
