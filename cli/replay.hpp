#pragma once

#include "command.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/net/net.hpp"

namespace satlin::cli {

/// One side of a counterexample.
struct Side {
    /// In the state in which the counterexample starts.
    Net net;
    /// What `satlin run` needs in order to run it, less the signal and the ticks.
    std::vector<std::string> arguments;
    /// Every neuron is truncated to this many fraction bits.
    std::optional<Bits> bits;
    /// The options that make `run` round it. They include any horizon, since the widths depend on
    /// it.
    std::vector<std::string> rounding;
};

/// Shows a counterexample, and how to see it again.
class Replay {
public:
    void declare(Options& options);

    /// `checked` is null for a side that `run` cannot start, such as edited RTL.
    void report(Report& report, const Counterexample& found, const Side& reference,
                const Side* checked) const;

private:
    std::string command(const Counterexample& found, const Side& reference, const Side& side) const;

    std::optional<std::string> signal_path_;
    std::optional<std::string> vcd_path_;
};

}  // namespace satlin::cli
