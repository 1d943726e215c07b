#pragma once

#include "satlin/engine/engine.hpp"
#include "satlin/vector/program.hpp"

namespace satlin {

/// A vector program as one higher-order net, with no inputs. The weights depend on the program
/// alone: the input and the registers' length s are in the initial state.
///
/// A register that holds v is a neuron at 1/2 + v/2^s. No neuron or quotient ever has more than s
/// fraction bits, so a plan needs `bits` cells. The net halts when the program does, or as
/// `overflow` rises.
struct VectorNet {
    Net net;
    /// The registers' length s, which is a power of two.
    Bits bits = 0;

    /// The neuron of each register.
    std::vector<std::size_t> registers;
    /// The one-hot program counter: a neuron for each instruction, and one for the end.
    std::vector<std::size_t> places;
    /// This neuron is 1 in the middle of a shift.
    std::size_t busy = 0;
    /// This neuron is 1 if a constant or a left shift does not fit. The registers are then as they
    /// were before that instruction.
    std::size_t overflow = 0;

    /// The ticks before the first step begins, in which the net builds 2^-s.
    std::uint64_t setup_ticks() const;
    /// The neuron of a register that holds this value.
    Rational encode(const Integer& value) const { return scaled(value, -bits) + ratio(1, 2); }
    /// Reads the registers and the next instruction from the neurons. The net does not count its
    /// `steps`.
    VectorState decode(const Engine& engine) const;
};

/// Throws InputError unless `bits` is a power of two, from 2 up, and LimitError if it is past the
/// program's `most_bits` or does not hold the input.
VectorNet compile_vector(const VectorProgram& program, const Integer& input, Bits bits);

/// The least length, from 16 up, that holds the input and the program's constants.
Bits starting_bits(const VectorProgram& program, const Integer& input);

}  // namespace satlin
