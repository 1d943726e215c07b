// Between satlin and the library that emulates a microcontroller on Unicorn.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

namespace satlin::sim {

/// A microcontroller with an image in it.
struct LoadedChip {
    /// nrf51, nrf52833, rp2040 or fe310.
    std::string name;
    std::string flash;
    std::uint32_t flash_start = 0;
    std::uint32_t ram_start = 0;
    std::uint32_t ram_bytes = 0;
    std::uint32_t baud = 115'200;

    /// The core's clock, as the board's layer sets it.
    std::uint64_t hz() const {
        return name == "rp2040" ? 125'000'000 : name == "nrf52833" ? 64'000'000 : 16'000'000;
    }
};

/// A bit for each of the chip's pins, with a second port's from bit 32.
using Pins = std::uint64_t;

/// A chip as the world outside meets it. An instruction takes one cycle.
class RunningChip {
public:
    explicit RunningChip(const LoadedChip& chip) : hz(chip.hz()), byte_time(10 * hz / chip.baud) {}
    virtual ~RunningChip() = default;

    /// Takes `more` instructions or, on a Cortex-M4, goes on to the next branch. Throws
    /// std::runtime_error if the program faults.
    virtual void run(std::uint64_t more) = 0;

    std::uint64_t cycles() const { return instructions + idle_cycles; }

    const std::uint64_t hz;
    /// The cycles for which a byte is on the UART's wire.
    std::uint64_t byte_time;
    /// The cycles that pass when the program reads its timer again having done nothing, so that a
    /// slow computer can keep up with a fast chip.
    std::uint64_t skip = 0;
    std::uint64_t instructions = 0;
    /// Those that were skipped, or spent waiting for a serial flash.
    std::uint64_t idle_cycles = 0;
    std::uint32_t pc = 0;

    /// Bytes on their way to the UART, and from it.
    std::deque<std::uint8_t> incoming, outgoing;
    /// Returns the pins that the outside drives high.
    std::function<Pins()> read_pins = [] { return 0; };
    /// The pins that it holds low against a pull-up, as a button does.
    Pins grounded = 0;
    /// Is given the pins that are outputs and high.
    std::function<void(Pins)> write_pins = [](Pins) {};
    /// As shares of the supply: what an ADC finds on each pin, and the mean of each pin's PWM.
    std::array<double, 64> voltage{}, duty{};
};

}  // namespace satlin::sim

/// The caller owns the result. Throws std::runtime_error if the chip would not start the image.
extern "C" [[gnu::visibility("default")]] satlin::sim::RunningChip* satlin_start_chip(
    const satlin::sim::LoadedChip& chip);
