#pragma once

#include <array>

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

inline constexpr std::size_t max_lanes = 256;
/// The limits on a value or a weight, and on all the memories together.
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

    struct Table {
        Function function = Function::sigmoid;
        std::int64_t reach = 0;
        Bits fraction = 0;

        bool operator==(const Table&) const = default;
    };

    /// Multipliers, each with its own accumulator.
    std::size_t lanes = 1;
    /// The program's rows, those of them that use more than one lane, and its sums.
    std::size_t rows = 0;
    std::size_t wide_rows = 0;
    std::size_t sums = 0;
    std::size_t neurons = 0;
    std::size_t lets = 0;
    /// Every value has the one format, and every weight the other. Both are signed.
    Format value;
    Format weight;
    /// A sum's integer bits, with its sign.
    Bits sum_whole_bits = 2;
    /// A sum's weights may lack up to this many of their fraction bits, to have more integer bits.
    Bits most_shift = 0;
    /// An accumulator's width, if that is less than a sum's with all the fraction bits.
    Bits accumulator_bits = 0;
    /// Whether lane 0 can multiply two values.
    bool has_products = false;
    std::vector<Table> curves;
    std::vector<Format> inputs;
    std::vector<Format> outputs;
    std::vector<Stack> stacks;
    /// The most neurons that can hold one stack.
    std::size_t copies = 1;
    /// A digest of the inputs' ranges and the horizon, which are wired in.
    std::uint32_t conditions = 0;
    /// The rows and weights are in an iCE40's SPRAM, which is blank until the write port fills it.
    bool uses_spram = false;
};

/// One cycle at the write port.
struct WeightWrite {
    std::uint32_t address = 0;
    std::uint16_t data = 0;
};

/// A net as a program for a folded array.
struct FoldedArray {
    FoldedShape shape;
    /// The words of the rows, of the wide rows' other weights, and of the sums' stores.
    std::array<std::vector<Integer>, 3> memories;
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
    std::size_t spram_blocks = 0;
};

/// The net in the least shape that has this many lanes. Throws LimitError past the limits above.
FoldedArray fold(const Datapath& datapath, std::size_t lanes);

/// The net for an array that already exists. Throws LimitError, naming what is short.
FoldedArray fold(const Datapath& datapath, const FoldedShape& shape);

FoldedNeeds folded_needs(const FoldedShape& shape);

/// What to send to the write port, in any order. Reset the array afterwards.
std::vector<WeightWrite> weight_image(const FoldedArray& array);

/// The words for the write port's addresses from 0 up, as far as they are in SPRAM.
std::vector<std::uint16_t> spram_image(const FoldedArray& array);

/// The top module, named after `name`, and then the modules that it needs. The RAM holds the
/// array's program at power-on. The ports are the parallel array's, under the same ArrayNames, and:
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
