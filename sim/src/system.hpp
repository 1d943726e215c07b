#pragma once

#include "satlin/board/image.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "sim/harness/system.hpp"
#include "sim/src/unicorn.hpp"

namespace satlin {

using Bitstring = std::vector<bool>;

struct SystemOptions {
    /// The feeder's rate.
    ImageOptions feeder;
    SimOptions array{.optimise = false};
    /// The ticks for which the feeder waits for an answer.
    std::uint64_t patience = 10'000;
    /// For each of the array's lines, the feeder's line that it is wired to, or none.
    std::array<std::optional<sim::Line>, sim::line_count> wiring{
        sim::line_d, sim::line_v, sim::line_strobe, sim::line_data, sim::line_valid};
    std::optional<std::filesystem::path> vcd;
};

struct SystemResult {
    /// What the feeder printed for each word, as far as the run got.
    std::vector<Bitstring> answers;
    std::uint64_t ticks = 0;
    std::uint64_t instructions = 0;
    /// The first departure from the exact net, on the array's lines or in an answer.
    std::optional<std::string> difference;
};

/// Simulates, in SystemC, the board's feeder image on Unicorn wired to the Verilated array, and
/// types each word on the feeder's UART. The net must have two binary inputs and two binary
/// outputs. Throws LimitError if a word runs out of space or patience.
SystemResult simulate_system(const Datapath& datapath, const Board& board,
                             const std::vector<Bitstring>& words,
                             const SystemOptions& options = {});

}  // namespace satlin
