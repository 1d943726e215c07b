#pragma once

#include "satlin/emit/files.hpp"
#include "target/fpga/chip.hpp"
#include "target/fpga/wiring.hpp"

namespace satlin::fpga {

inline constexpr const char* array_module = "net";

/// A net in one of its forms.
struct Array {
    std::vector<EmittedFile> files;
    /// What the link's `shape` answers with. Empty for a parallel array.
    std::vector<std::uint32_t> shape;
    /// What must be copied from the flash to the write port at power-on.
    std::vector<std::uint16_t> spram;
};

/// The whole design, with the top module `board`: net.pcf, and then the sources.
std::vector<EmittedFile> board_design(const Datapath& datapath, const Array& array,
                                      const Board& board, const Wiring& wiring);

}  // namespace satlin::fpga
