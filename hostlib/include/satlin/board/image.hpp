#pragma once

#include <variant>

#include "satlin/board/board.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/support/context.hpp"

namespace satlin {

/// What makes a board tick while no computer has taken it over. `clock` is an FPGA's own.
enum class TickSource : std::uint8_t { timer, strobe, clock };

struct ImageOptions {
    TickSource tick = TickSource::timer;
    /// The timer's ticks a second. By default each kind of board chooses.
    std::optional<std::uint64_t> rate;
    /// For an FPGA: fold the array onto this many multipliers, even if it fits in parallel.
    std::optional<std::uint64_t> lanes;
};

/// A net built for a board. Its files are in the cache, all named net.*.
struct Image {
    using Figure = std::variant<std::uint64_t, double, std::string>;

    /// The bitstream, the ELF file, or the UF2 file of a board that takes one.
    std::filesystem::path file;
    /// What else the user gets a copy of.
    std::vector<std::filesystem::path> companions;
    /// What `satlin build` reports, in order.
    std::vector<std::pair<std::string, Figure>> figures;
    /// What a board that runs it answers to the link's `name`. 0 for a feeder, which has no link.
    std::uint32_t net_name = 0;
    /// What a user of its pins should know, such as that a line has no pin.
    std::vector<std::string> pin_notes;
};

/// Throws LimitError, naming what is short, if the net does not fit.
Image build_image(const Datapath& datapath, const Board& board, const ImageOptions& options = {});

}  // namespace satlin
