#pragma once

#include "satlin/datapath/datapath.hpp"
#include "verify/symbolic/proofs.hpp"

namespace satlin::checking {

/// Something that the array shows and the Datapath fixes.
struct Probe {
    /// For the user.
    std::string name;
    Bits fraction = 0;
    /// Set if it is this neuron's register.
    std::optional<std::size_t> neuron;
};

/// A Verilog module, `satlin_miter`, that holds the array and says what it must do next.
///
/// | Output         | Meaning                                                                 |
/// |----------------|-------------------------------------------------------------------------|
/// | wrong          | A probe differs, though no tail has shown a digit that it never held    |
/// | resets, takes  | This cycle ends with a reset, or with a tick that is taken              |
/// | input_K        | The value of input K                                                    |
/// | want_K, have_K | Probe K by the Datapath, and in the array                               |
///
/// It trusts the wires `shown_*`, which come from the tails, and `given_*`, which are sums.
struct Miter {
    std::string text;
    std::vector<Probe> probes;
    /// The array's wires that must first be made outputs.
    std::vector<std::string> inner_wires;
};

/// It shares no code with the emitter, so that one mistake cannot be in both. If `sums` are given,
/// they are already proved, and it takes them from the array.
Miter make_miter(const Datapath& datapath, const ArrayNames& names,
                 const std::vector<symbolic::SumWire>& sums = {});

}  // namespace satlin::checking
