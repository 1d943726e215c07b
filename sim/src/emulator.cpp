#include "sim/src/emulator.hpp"

#include "satlin/sim/fpga.hpp"
#include "sim/src/qemu.hpp"

namespace satlin {

Emulation emulate(const Board& board, const Image& image) {
    if (board.kind == Board::Kind::fpga) {
        return {std::make_unique<EmulatedFpga>(board, image),
                "emulated from its unpacked bitstream"};
    }
    return {std::make_unique<Qemu>(board, image.file), "emulated in QEMU"};
}

}  // namespace satlin
