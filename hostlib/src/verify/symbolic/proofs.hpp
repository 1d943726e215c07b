#pragma once

#include "backend/verilog/verilog.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/emit/folded.hpp"
#include "verify/symbolic/netlist.hpp"

// What is proved by running emitted RTL on symbolic bits. A proof that fails throws Gap.
namespace satlin::symbolic {

/// RTL as Yosys read it, and what it should be.
struct Design {
    const Datapath& datapath;
    const ArrayNames& names;
    const Netlist& netlist;
    const CheckLimits& limits;
    /// What the paths of the array's wires begin with. It is empty if there is no core around it.
    std::string array;
    /// Null unless the array is folded. It says where the neurons are kept, and is not trusted.
    const FoldedShape* shape = nullptr;
};

/// Proves that the core's handshake is the documented one, and that its other ports are the
/// array's.
void prove_core(const Design& design);

/// The wire of a parallel array that has a neuron's sum.
struct SumWire {
    std::string name;
    /// False if it is only wired to registers, inputs and constants.
    bool has_logic = false;
};

/// Proves that each neuron's wire has the Datapath's sum of the array's own inputs and registers.
std::vector<SumWire> prove_sums(const Design& design);

/// Proves that the folded array, with these words in its memories, does what the Datapath does,
/// provided that its tails are stacks.
void prove_folded(const Design& design, std::span<const WeightWrite> weights);

/// The instance of a folded array's tail, as its own module names it.
std::string folded_tail(std::size_t index);

/// Runs the core beside the Datapath on random signals, with random stalls and power-on states.
/// `work` limits the clocks times the cells.
std::optional<Counterexample> find_difference(const Design& design, std::uint64_t work);

}  // namespace satlin::symbolic
