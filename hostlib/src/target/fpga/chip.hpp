#pragma once

#include "target/fpga/fpga.hpp"

namespace satlin::fpga {

struct Resources {
    std::uint64_t logic_cells = 0;
    std::uint64_t ram_blocks = 0;
    std::uint64_t dsp_blocks = 0;
    /// A board has them only if it names its flash's pins, through which they are filled.
    std::uint64_t spram_blocks = 0;
};

inline constexpr std::uint64_t ram_block_bits = 4096;
/// Where SPRAM's contents begin in the flash. A UP5K's bitstream has 104,090 bytes.
inline constexpr std::size_t spram_offset = 0x20000;
/// Every iCE40's block RAM is rated for this.
inline constexpr double top_hertz = 150e6;

/// The settings in an FPGA board's file.
struct Chip {
    /// Throws InputError for a file that lacks something, or has something unknown.
    explicit Chip(const Board& board);

    /// Enough for the UART's period at any clock.
    Bits period_bits() const;
    /// As icestorm names it. The 4k devices are 8k dies.
    std::string die() const { return device.ends_with("4k") ? "8k" : device.substr(2); }

    std::string device;
    std::string package;
    Resources has;
    double reference_hertz = 0;
    bool pll_on_pad = false;
    unsigned baud = 0;
};

}  // namespace satlin::fpga
