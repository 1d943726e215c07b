#pragma once

#include "satlin/board/image.hpp"
#include "satlin/link/transport.hpp"
#include "sim/harness/running_chip.hpp"

namespace satlin {

/// The board's chip with this image in its flash.
sim::LoadedChip chip_with(const Board& board, const Image& image);

/// A microcontroller's image on Unicorn, with its UART as the transport. Time passes only within
/// `run` and `receive`, which throw LimitError if the program faults.
class UnicornBoard final : public Transport {
public:
    /// Throws InputError if the board's file names no chip that has a model, and LimitError if
    /// Unicorn is missing.
    UnicornBoard(const Board& board, const Image& image);

    void send(std::span<const std::uint8_t> bytes) override;
    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override;
    void run(std::uint64_t instructions);

    sim::RunningChip& chip() { return *chip_; }

private:
    std::unique_ptr<sim::RunningChip> chip_;
};

}  // namespace satlin
