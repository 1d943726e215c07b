#pragma once

#include "satlin/board/image.hpp"

namespace satlin {

/// `build_image` for an iCE40, which docs/fpga.md describes. The image has net.pcf beside it, whose
/// ports are named pin_N.
Image build_bitstream(const Datapath& datapath, const Board& board, const ImageOptions& options);

/// The logic cells that nextpnr packs the parallel array into, alone and with nothing reading it.
std::uint64_t array_logic_cells(const Datapath& datapath, const Board& board);

/// The length of a transfer at the SPI sample port: whole bytes that hold the inputs or the
/// outputs.
Bits spi_transfer_bits(const Datapath& datapath);

/// The clocks that each level at that port must last.
inline constexpr std::uint64_t spi_level_clocks = 4;

/// The fewest clocks from one transfer's start to the next's: the bits, a pause on each side of
/// CS's rise, and the tick.
inline std::uint64_t spi_clocks_per_sample(Bits transfer_bits, std::uint64_t clocks_per_tick) {
    return (2 * transfer_bits + 2) * spi_level_clocks + clocks_per_tick;
}

/// A setting of the iCE40's PLL, and the UART's bit time that goes with it.
struct FpgaClock {
    double hertz = 0;
    unsigned clocks_per_bit = 0;
    /// The reference goes straight through.
    bool bypass = false;
    unsigned divr = 0;
    unsigned divf = 0;
    unsigned divq = 0;
    unsigned filter_range = 0;
};

/// The fastest clock up to `most_hertz` at which the UART is within 1.5% of its baud.
std::optional<FpgaClock> fastest_clock(double reference_hertz, unsigned baud, double most_hertz);

}  // namespace satlin
