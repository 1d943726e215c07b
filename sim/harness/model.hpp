// The interfaces between satlin and the libraries that it builds with Verilator.
#pragma once

#include <cstddef>
#include <cstdint>

namespace satlin::sim {

/// Where a simulator keeps a register or a RAM.
struct Probe {
    const void* data = nullptr;
    std::size_t size = 0;
};

struct StatusPins {
    bool loading = false;
    bool halted = false;
    bool out_of_space = false;
};

/// An array in a simulator, with `i_tick` tied high. It lives in a library that is built for one
/// net, whose only symbol is `satlin_make_model`.
class Model {
public:
    virtual ~Model() = default;

    virtual void set_reset(bool level) = 0;
    virtual void set_input(std::size_t index, std::uint64_t code) = 0;

    /// Gives one clock, and then more while `o_ready` is high, up to `count` in all. If the array
    /// was ready, it returns the number of ticks that were tried.
    virtual std::uint64_t clock(std::uint64_t count) = 0;

    virtual StatusPins pins() const = 0;
    /// One of the variables that the library was built to show. Reading it takes no clock.
    virtual Probe probe(std::size_t index) const = 0;
};

/// A folded array, which has no probes. Outside reset, each of `clock`'s counts is a whole tick, or
/// the whole of loading.
class FoldedModel : public Model {
public:
    virtual void write(std::uint32_t address, std::uint16_t data) = 0;
    virtual std::uint32_t peek(std::uint32_t item, std::uint32_t index) = 0;
    /// For how many clocks the last tick kept `o_busy` high.
    virtual std::uint64_t busy_clocks() const = 0;
};

struct Handshake {
    bool in_ready = false;
    bool out_valid = false;
    /// The module has called $finish, $stop or $fatal.
    bool has_finished = false;
};

/// Any module with a core's ports. `clock` gives one rising edge, and the probes are the outputs.
class WordPortModel : public Model {
public:
    /// Sets the two signals, and lets the logic settle.
    virtual Handshake offer(bool in_valid, bool out_ready) = 0;
};

/// An FPGA's netlist. Its PLL passes the clock pin straight on, so a cycle of that pin is one cycle
/// of the design. It lives in a library whose only symbol is `satlin_make_chip`.
class Chip {
public:
    virtual ~Chip() = default;

    /// The level of a port, or null if there is none of this name.
    virtual std::uint8_t* port(const char* name) = 0;
    virtual void cycle(std::uint8_t& clock) = 0;
    /// Until this is called, block RAM reads 0 and takes no writes.
    virtual void wake_ram() = 0;
    /// What the PLL, as the netlist sets it up, multiplies its reference by.
    virtual double pll_ratio() const = 0;
};

}  // namespace satlin::sim

extern "C" [[gnu::visibility("default")]] satlin::sim::Model* satlin_make_model();
extern "C" [[gnu::visibility("default")]] satlin::sim::Chip* satlin_make_chip();
