#pragma once

#include "satlin/board/image.hpp"

namespace satlin::fpga {

/// How a net meets the pins.
struct Wiring {
    enum class Kind : std::uint8_t { timer, strobe, spi };

    /// In a few words for the user.
    std::string describe(unsigned baud) const;
    /// Which line is on which of the chip's pins.
    std::string pin_list(const Net& net, const Board& board) const;

    /// The fewest clocks from one SPI transfer's start to the next's.
    std::uint64_t clocks_per_sample(std::uint64_t clocks_per_tick) const;

    Kind kind = Kind::timer;
    /// The UART's bit times from one of the timer's ticks to the next, or 0 for a tick a clock.
    std::uint64_t interval = 0;
    /// The length of an SPI transfer.
    Bits spi_bits = 0;
    /// Whether a transfer may run during the last one's tick. Results then come a transfer later.
    bool overlaps = false;
    /// Whether the board's buttons can put a word on the first two inputs.
    bool has_buttons = false;
    /// For the Image's `pin_notes`.
    std::vector<std::string> notes;
};

/// Lines if they will do, and else SPI. Throws InputError if the options ask for what cannot be.
Wiring choose_wiring(const Datapath& datapath, const Board& board, const ImageOptions& options);

}  // namespace satlin::fpga
