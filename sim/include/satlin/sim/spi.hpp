#pragma once

#include "satlin/engine/engine.hpp"
#include "satlin/sim/fpga.hpp"

namespace satlin {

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
