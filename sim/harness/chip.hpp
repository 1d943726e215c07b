#pragma once

#include <cstdint>

namespace satlin::sim {

/// An FPGA's netlist in a simulator. Its PLL passes the clock pin straight on, so a cycle here is
/// one of the design's. It lives in a library whose only symbol is `satlin_make_chip`.
class Chip {
public:
    virtual ~Chip() = default;

    /// The level of a port, or null if there is none of this name.
    virtual std::uint8_t* port(const char* name) = 0;
    virtual void cycle(std::uint8_t& clock) = 0;
    /// Until this, block RAM reads 0 and takes no writes.
    virtual void wake_ram() = 0;
    /// What the PLL, as the netlist sets it up, multiplies its reference by.
    virtual double pll_ratio() const = 0;
};

}  // namespace satlin::sim

extern "C" [[gnu::visibility("default")]] satlin::sim::Chip* satlin_make_chip();
