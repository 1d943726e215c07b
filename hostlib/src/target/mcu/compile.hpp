#pragma once

#include "satlin/board/board.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

struct CompiledFirmware {
    /// In the cache, with net.elf, net.hex, net.bin and, for a board that takes one, net.uf2.
    std::filesystem::path folder;
    std::uint64_t flash_bytes = 0;
    std::uint64_t static_bytes = 0;
    /// A bound, not a measure: no function recurses, so all frames together cover any call.
    std::uint64_t stack_bytes = 0;

    std::uint64_t ram_bytes() const { return static_bytes + stack_bytes; }
};

/// Compiles the C and C++ sources among `program`, and links them with the core and the board's
/// layer. Whether the result fits the board is left to the caller.
CompiledFirmware compile_firmware(const Board& board, const std::vector<EmittedFile>& program);

}  // namespace satlin
