#pragma once

#include "satlin/board/image.hpp"

namespace satlin {

/// The ticks for which a feeder waits for an answer, unless it is told otherwise.
inline constexpr std::uint64_t default_patience = 100'000;

/// The ELF file that runs the net, with a .hex and a .bin as its companions; or for a
/// board that takes a .uf2, that with the ELF file and the .bin. Throws LimitError,
/// with the most cells that fit, if it needs more flash or RAM than the board has.
Image build_firmware(const Datapath& datapath, const Board& board,
                     const ImageOptions& options = {});

/// The RAM that the rest of the firmware leaves, roughly. It needs no compiler, so a host and a
/// board always agree on it.
std::uint64_t room_for_state(const Board& board);

/// For when the user names no number of cells: the Datapath with its cells halved until its state
/// fits in this many bytes.
Datapath with_cells_that_fit(Datapath datapath, std::uint64_t state_bytes);

/// An image, like `build_firmware`'s, of the firmware that puts words to a net on another chip.
Image build_feeder(const Board& board, const ImageOptions& options = {},
                   std::uint64_t patience = default_patience);

}  // namespace satlin
