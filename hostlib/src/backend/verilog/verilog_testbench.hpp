#pragma once

#include "backend/verilog/verilog.hpp"

namespace satlin::verilog {

/// The core that a testbench drives.
struct TestedCore {
    std::string module;
    std::string testbench;
    bool has_write_port = false;
    /// The most clocks that loading or one tick can take.
    std::uint64_t patience = 1;
};

/// A testbench that sends random inputs with random stalls, and compares every output at every
/// tick, and every neuron from time to time.
std::string testbench_text(const Datapath& datapath, const ArrayNames& names,
                           const TestedCore& core);

}  // namespace satlin::verilog
