#pragma once

#include <deque>
#include <functional>

#include "satlin/board/image.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/link/transport.hpp"

namespace satlin {

namespace sim {
class Chip;
}

/// A bitstream, unpacked to a netlist and run under Verilator, with its UART as the transport.
/// Time passes only within the calls below, and the UART is timed by the bitstream's own PLL.
class EmulatedFpga final : public Transport {
public:
    /// Every input starts at rest: the UART's high, and the others as 0. This returns once the
    /// design has left its power-on reset and filled any SPRAM. As in the real chip, block RAM is
    /// dead for a while after configuration; about 3 microseconds have been reported.
    EmulatedFpga(Board board, const Image& image,
                 std::chrono::microseconds ram_delay = std::chrono::microseconds(15));
    ~EmulatedFpga() override;

    void send(std::span<const std::uint8_t> bytes) override;
    /// Patience allows for USB and a busy computer, so only a small part of it is spent here.
    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override;

    /// Pins go by their role and place in the board's file, and a level allows for `not`.
    /// Throws InputError if the design does not use the pin.
    void set(const std::string& role, std::size_t index, bool level);
    bool get(const std::string& role, std::size_t index) const;
    bool uses(const std::string& role, std::size_t index) const;
    void wait(std::uint64_t clocks);

    double clock_hertz() const { return hertz_; }

private:
    struct Port {
        std::uint8_t* level = nullptr;
        bool inverted = false;

        bool get() const { return (*level != 0) != inverted; }
        void set(bool value) const { *level = value != inverted ? 1 : 0; }
    };

    Port port(const std::string& role, std::size_t index = 0) const;
    void cycle();

    Board board_;
    std::unique_ptr<sim::Chip> chip_;
    Port clock_, rx_, tx_;
    /// Lets the flash follow its pins, if the design reads it.
    std::function<void()> follow_flash_;
    double hertz_ = 0;
    double clocks_per_bit_ = 0;

    /// The byte that the board is sending: its bits so far, and the clocks until the next is read.
    int bits_heard_ = 0;
    unsigned heard_ = 0;
    std::optional<double> until_next_bit_;
    std::deque<std::uint8_t> received_;
};

/// Works an emulated FPGA's SPI sample port as a converter would: on a time of its own, which does
/// not wait for the net. SCK is at an eighth of the FPGA's clock.
class SpiSampler {
public:
    /// A transfer or a reset begins `rate` times a second. Throws InputError if a transfer alone
    /// takes longer than that allows.
    SpiSampler(EmulatedFpga& fpga, Datapath datapath, double rate);

    /// Sends one tick's inputs, and returns the outputs from before that tick.
    std::vector<Rational> exchange(std::span<const Rational> inputs);
    void reset();
    /// Whether the board's light says that a sample was dropped since the last reset.
    bool has_lost_a_sample() const;

private:
    void hold(const std::string& role, std::size_t index, bool level);
    void wait_for_next_turn();
    Integer transfer(const Integer& word);

    EmulatedFpga& fpga_;
    Datapath datapath_;
    Bits bits_;
    double period_;
    /// In clocks, like the period.
    double until_next_turn_ = 0;
};

}  // namespace satlin
