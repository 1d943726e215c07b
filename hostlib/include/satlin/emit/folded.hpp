#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

inline constexpr std::size_t max_lanes = 256;
/// The limits on a value or a weight, and on all the rows together.
inline constexpr Bits max_folded_bits = 200;
inline constexpr Bits max_program_bits = Bits{1} << 28;

/// All that a folded array's logic depends on. Any net that fits it loads through the write port.
struct FoldedShape {
    struct Stack {
        Bits stored_bits = 1;
        Bits unstored_bits = 0;
        std::uint64_t capacity = 1;

        bool operator==(const Stack&) const = default;
    };

    /// Multipliers, each with its own accumulator.
    std::size_t lanes = 1;
    /// Of the program, which holds the weights.
    std::size_t rows = 0;
    std::size_t neurons = 0;
    std::size_t lets = 0;
    /// Every value has the one format, and every weight the other. Both are signed.
    Format value;
    Format weight;
    /// An accumulator's integer bits, with its sign.
    Bits sum_whole_bits = 2;
    std::vector<Format> inputs;
    std::vector<Format> outputs;
    std::vector<Stack> stacks;
    /// The most neurons that can hold one stack.
    std::size_t copies = 1;
};

/// One cycle at the write port.
struct WeightWrite {
    std::uint32_t address = 0;
    std::uint16_t data = 0;
};

/// A net as a program for a folded array.
struct FoldedArray {
    FoldedShape shape;
    std::vector<Integer> rows;
    /// From the cycle in which a tick is tried to the first in which the next can be.
    std::uint64_t clocks_per_tick = 0;
    /// How long `o_loading` is high after reset.
    std::uint64_t clocks_to_load = 0;
};

/// What a shape takes of an iCE40, whose DSP blocks are 16 by 16 and whose RAMs hold 4 kbit.
/// These are estimates; synthesis has the last word.
struct FoldedNeeds {
    std::size_t dsp_blocks = 0;
    std::size_t ram_blocks = 0;
};

/// The net in the least shape that has this many lanes. Throws LimitError past the limits above.
FoldedArray fold(const Datapath& datapath, std::size_t lanes);

/// The net for an array that already exists. Throws LimitError, naming what is short.
FoldedArray fold(const Datapath& datapath, const FoldedShape& shape);

FoldedNeeds folded_needs(const FoldedShape& shape);

/// What to send to the write port, in any order. Reset the array afterwards.
std::vector<WeightWrite> weight_image(const FoldedArray& array);

/// The top module, named after `name`, and then the modules that it needs. The RAM holds the
/// array's rows at power-on. The ports are the parallel array's, under the same ArrayNames, and:
///
///     output o_busy                  loading, or a tick is under way: do not peek or read outputs
///     input  i_write                 writes in this cycle; tie it low if the net never changes
///     input  [31:0] i_write_address
///     input  [15:0] i_write_data
///
/// The outputs, `o_halted` and `o_out_of_space` show a tick's result in the cycle that `o_busy`
/// falls.
std::vector<EmittedFile> emit_folded(const Datapath& datapath, const FoldedArray& array,
                                     const std::string& name, const std::string& promise = {});

}  // namespace satlin
