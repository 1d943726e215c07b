#pragma once

#include "satlin/board/image.hpp"
#include "satlin/options.hpp"

namespace satlin {

/// The board as it was left.
struct TrialEnding {
    double seconds = 0;
    /// Their rows, with # for a light that is lit.
    std::vector<std::string> lights;
    /// The level of each line that has a pin.
    std::string lines;
};

/// Runs the image on an emulated board until the key 'q'. The lights are read from the chip's pins.
/// Throws InputError for a board with no model, and for an FPGA that takes its samples by SPI.
TrialEnding try_board(const Board& board, const Image& image, const Net& net,
                      const TrialRequest& request);

}  // namespace satlin
