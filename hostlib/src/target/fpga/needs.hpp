#pragma once

// What an array takes of a chip, worked out without synthesis.

#include "satlin/emit/folded.hpp"
#include "target/fpga/chip.hpp"

namespace satlin::fpga {

bool has_room(const Chip& chip, const Resources& uses);

/// A logic cell for each bit of a source and each signed digit of its weight.
std::uint64_t adder_cells(const Datapath& datapath);

/// The logic cells of the weights that have more than two signed digits, and of the curves. Each
/// such digit takes about three logic cells for each bit of its source.
std::uint64_t multiplier_cells(const Datapath& datapath);

/// Whether those would fill much of a chip that has DSP blocks to fold them onto.
bool is_heavy_in_multipliers(const Datapath& datapath, const Chip& chip);

/// The RAM blocks that the tails need, if none holds more than `cells` digits.
std::uint64_t tail_blocks(const Datapath& datapath, std::uint64_t cells = max_cells);

/// A folded array's lanes and RAM, with a multiplier's logic where the chip has no DSP blocks.
Resources folded_resources(const FoldedShape& shape, const Chip& chip);

/// In block RAM if the chip has enough, and else in its SPRAM if that has room.
FoldedArray fold_for(const Datapath& datapath, std::size_t lanes, const Chip& chip);

/// The fewest lanes that come within 4% of the best rate of samples that the chip has room for.
FoldedArray best_fold(const Datapath& datapath, const Chip& chip);

}  // namespace satlin::fpga
