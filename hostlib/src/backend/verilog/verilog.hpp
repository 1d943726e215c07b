#pragma once

#include "backend/names.hpp"
#include "ir/datapath/logic.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

/// The limits of the parallel array: on one sum or one tail's initial contents, on a tail's
/// capacity, on the number of addends, and on the bits of all the adders together.
inline constexpr Bits max_vector_bits = Bits{1} << 20;
inline constexpr std::uint64_t max_tail_digits = std::uint64_t{1} << 26;
inline constexpr std::size_t max_array_addends = 200'000;
inline constexpr Bits max_adder_bits = Bits{1} << 28;

/// How much logic an array has. Each sum's constant counts as an addend.
struct ArraySize {
    std::size_t addends = 0;
    Bits adder_bits = 0;
};

/// Throws LimitError past any of the limits above.
ArraySize array_size(const Datapath& datapath);

/// What an array's module, ports and instances are called. The lists run parallel to the
/// Datapath's, and `output_ports` to the net's outputs.
struct ArrayNames {
    ArrayNames(const Datapath& datapath, const std::string& name);

    /// An input's port, a neuron's register or a let's wire.
    const std::string& of(Signal signal) const;

    /// Holds every name below, and those of the fixed ports.
    Identifiers identifiers;
    std::string module;
    std::vector<std::string> input_ports;
    std::vector<std::string> output_ports;
    /// `o_zero_denominator` and its register. Both are empty if the net has no quotient.
    std::string fault_port;
    std::string fault_bit;
    std::vector<std::string> neurons;
    std::vector<std::string> lets;
    /// Empty for a neuron that is not a copy of a stack.
    std::vector<std::string> live_bits;
    std::vector<std::string> tail_instances;
    std::map<const CurveTable*, std::string> curve_modules;
};

/// The low bits of a tail's digits that the RAM leaves out. It stores one bit at least.
inline Bits unstored_bits(const Tail& tail) {
    return std::min(tail.zero_bits, tail.digit_bits - 1);
}

inline Bits stored_bits(const Tail& tail) {
    return tail.digit_bits - unstored_bits(tail);
}

/// Stepped dividers find one bit in each clock. Their array is ready only some clocks after
/// `i_tick` rises, and its inputs must hold still until then.
enum class Dividers : std::uint8_t { at_once, stepped };

/// The parallel array, which docs/hardware.md describes.
struct ParallelArray {
    /// Throws LimitError past any of the limits above. `source` must outlive the array.
    explicit ParallelArray(const Datapath& source);

    /// The first file is the top module, named after `name`. Then come the modules that it needs,
    /// and `emit_systemc`'s files. The top's comment ends with `promise`, a Guarantee's text.
    std::vector<EmittedFile> files(const std::string& name, const std::string& promise = {},
                                   Dividers dividers = Dividers::at_once) const;

    const Datapath& datapath;
    /// If the net has few states, this replaces every sum, and the lets need no wires. Finding it
    /// takes far longer than printing the array.
    std::optional<std::vector<SumLogic>> logic;
};

inline std::vector<EmittedFile> emit_verilog(const Datapath& datapath, const std::string& name) {
    return ParallelArray(datapath).files(name);
}

/// A header that makes the array a SystemC module, and a CMake file that builds it.
std::vector<EmittedFile> emit_systemc(const Datapath& datapath, const ArrayNames& names,
                                      std::span<const EmittedFile> verilog);

}  // namespace satlin
