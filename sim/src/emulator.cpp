#include "sim/src/emulator.hpp"

#include "satlin/sim/fpga.hpp"
#include "sim/src/qemu.hpp"
#include "sim/src/unicorn.hpp"

namespace satlin {

Emulation emulate(const Board& board, const Image& image) {
    if (board.kind == Board::Kind::fpga) {
        return {std::make_unique<EmulatedFpga>(board, image),
                "emulated from its unpacked bitstream"};
    }
    // QEMU's model of a chip comes first, since it cannot share the firmware's mistakes.
    if (!board.settings.contains("qemu") && board.settings.contains("chip"))
        return {std::make_unique<UnicornBoard>(board, image), "emulated in Unicorn"};
    return {std::make_unique<Qemu>(board, image.file), "emulated in QEMU"};
}

}  // namespace satlin
