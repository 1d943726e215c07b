#include "satlin/sim/emulator.hpp"

#include "satlin/support/error.hpp"

namespace satlin {

Emulation emulate(const Board& board, const Image&, const ImageOptions&) {
    throw LimitError("{}: this kind of board has no emulator", board.name);
}

}  // namespace satlin
