#pragma once

#include <functional>
#include <memory>

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/folded.hpp"
#include "satlin/engine/engine.hpp"

namespace satlin {

struct SimOptions {
    /// False gives a quicker build and a slower run, which suits runs of few ticks.
    bool optimise = true;
    /// May change the emitted files before they are built, for instance to plant a fault.
    std::function<void(std::vector<EmittedFile>&)> edit;
};

/// The parallel array of `emit_verilog` under Verilator, one tick a clock. It is built on first
/// use, with a note, and kept in the cache. Values are read from the RTL's own registers and RAM.
/// Throws LimitError if a tool is missing or fails, or the array is past its limits.
std::unique_ptr<Engine> make_verilator_engine(const Datapath& datapath,
                                              const SimOptions& options = {});

/// The same, as a module in a SystemC kernel of its own. SystemC keeps global state, so these
/// engines take turns if several threads use them.
std::unique_ptr<Engine> make_systemc_engine(const Datapath& datapath,
                                            const SimOptions& options = {});

/// The folded array under Verilator, through its ports alone: the net goes in by the write port,
/// and values come out by the peek port. Throws LimitError if a tick does not take the clocks that
/// `array` says.
std::unique_ptr<Engine> make_folded_engine(const Datapath& datapath, const FoldedArray& array,
                                           const SimOptions& options = {});

}  // namespace satlin
