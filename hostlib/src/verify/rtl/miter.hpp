#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

/// Something that the array shows and the Datapath fixes.
struct Probe {
    /// For the user.
    std::string name;
    Bits fraction = 0;
    /// Set if it is this neuron's register.
    std::optional<std::size_t> neuron;
    /// Set if it is this tail's top digit.
    std::optional<std::size_t> tail;
};

/// A Verilog module, `satlin_miter`, that holds the array and says what it must do next.
///
///     wrong_tail_T    tail T is not a stack, though it has been asked only for legal moves
///     wrong_core      some other probe differs, though no tail has shown a digit that it never
///     held wrong           any of these resets, takes   this cycle ends with a reset, or with a
///     tick that is taken input_K         the value of input K want_K, have_K  probe K by the
///     Datapath, and in the array
///
/// Those are its outputs. The wires `asked_*` go to the array's tails, and `shown_*` come from
/// them.
struct Miter {
    std::string text;
    std::vector<Probe> probes;
    /// The array's top module, and its wires that must first be made outputs.
    std::string array;
    std::vector<std::string> inner_wires;
};

/// Tail t is followed while it has at most depths[t] digits. It shares no code with the emitter.
Miter make_miter(const Datapath& datapath, const std::string& name,
                 const std::vector<std::uint64_t>& depths);

}  // namespace satlin::checking
