#include "satlin/sim/emulator.hpp"

#include "satlin/sim/fpga.hpp"
#include "satlin/sim/qemu.hpp"

namespace satlin {

Emulation emulate(const Board& board, const Image& image, const ImageOptions& options) {
    if (board.kind == Board::Kind::fpga) {
        auto fpga = std::make_unique<EmulatedFpga>(board, image, options);
        const bool is_unpacked = fpga->is_unpacked();
        return {std::move(fpga),
                is_unpacked ? "emulated from its unpacked bitstream"
                            : "emulated after synthesis, since unpacking loses DSP blocks"};
    }
    return {std::make_unique<Qemu>(board, image.file), "emulated in QEMU"};
}

}  // namespace satlin
