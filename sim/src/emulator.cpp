#include "satlin/sim/emulator.hpp"

#include "satlin/sim/qemu.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Emulation emulate(const Board& board, const Image& image, const ImageOptions&) {
    if (board.kind == Board::Kind::microcontroller)
        return {std::make_unique<Qemu>(board, image.file), "emulated in QEMU"};
    throw LimitError("{}: this kind of board has no emulator", board.name);
}

}  // namespace satlin
