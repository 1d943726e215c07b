#pragma once

#include "satlin/board/image.hpp"
#include "satlin/link/transport.hpp"

namespace satlin {

struct Emulation {
    /// The far end is the board's UART. The board runs while this lives.
    std::unique_ptr<Transport> transport;
    /// What is emulated and how, in a few words for the user.
    std::string description;
};

/// Starts an emulator of the board with the image in it.
Emulation emulate(const Board& board, const Image& image);

}  // namespace satlin
