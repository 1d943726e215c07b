#pragma once

#include "satlin/board/image.hpp"

namespace satlin {

/// `build_image` for an iCE40, which docs/fpga.md describes. The image has net.pcf beside it, whose
/// ports are named pin_N. If the bitstream cannot be unpacked whole, net.v has the netlist too.
Image build_bitstream(const Datapath& datapath, const Board& board, const ImageOptions& options);

/// The logic cells that nextpnr packs the parallel array into, alone and with nothing reading it.
std::uint64_t array_logic_cells(const Datapath& datapath, const Board& board);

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
