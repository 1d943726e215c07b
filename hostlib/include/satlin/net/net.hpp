#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "satlin/net/form.hpp"

namespace satlin {

inline constexpr std::size_t max_signals = 2'000'000;
inline constexpr Bits max_input_bits = 60;
/// No run makes a value of more bits. A product can double them in a tick.
inline constexpr Bits max_value_bits = Bits{1} << 28;

/// A value in [0, 1] on a grid of 2^-fraction_bits. With no fraction bits it is a binary line.
struct Input {
    std::string name;
    Bits fraction_bits = 0;

    bool operator==(const Input&) const = default;
};

/// x' = sat(form).
struct Neuron {
    std::string name;
    Form form;
    Rational init;

    bool operator==(const Neuron&) const = default;
};

/// How a let combines its terms. A net with any but `sum` is of higher order. AND works on binary
/// expansions that do not end in ones, and on two's complement below zero.
enum class Operation : std::uint8_t { sum, product, quotient, bitwise_and };

/// A shared value, with no clamp and no delay. It may read earlier lets.
struct Let {
    std::string name;
    /// Unless the let is a sum, this is just its two operands in order, each with weight 1.
    Form form;
    Operation operation = Operation::sum;

    Signal left() const { return form.terms.front().source; }
    Signal right() const { return form.terms.back().source; }
    bool operator==(const Let&) const = default;
};

/// The claim that `value` is a stack at every tick: 0.d1 d2 ... dn in `base`, top first, with
/// every digit from `digits`, and that its digits live in one of `copies` at a time while the
/// other copies are 0. A claim never changes what a net computes. Once proved from the weights it
/// lets a tick cost the same at any depth; docs/precision.md lists what the proof needs.
struct StackClaim {
    std::string name;
    std::uint32_t base = 4;
    /// Ascending. Zero may be one; a stack then ends in as many zeros as are popped.
    std::vector<std::uint32_t> digits;
    /// Neurons. The first is taken to hold the stack at tick 0 if all are 0.
    std::vector<std::size_t> copies;
    /// Reads neurons, directly or through lets, and no inputs.
    Form value;

    bool operator==(const StackClaim&) const = default;
};

/// Every neuron's value, in the order of Net::neurons.
using State = std::vector<Rational>;

/// x' = sat(Ax + Bu + c) in exact rationals: the only meaning of a program.
/// Names are any text but the empty one, and unique among inputs, neurons and lets.
struct Net {
    std::vector<Input> inputs;
    std::vector<Neuron> neurons;
    std::vector<Let> lets;
    /// Neurons.
    std::vector<std::size_t> outputs;
    /// A run ends when this neuron is 1.
    std::optional<std::size_t> halt;
    std::vector<StackClaim> stacks;

    bool operator==(const Net&) const = default;

    /// Numbers all signals from 0: inputs, then neurons, then lets.
    std::size_t slot(Signal signal) const {
        if (signal.kind == Signal::Kind::input) return signal.index;
        if (signal.kind == Signal::Kind::neuron) return inputs.size() + signal.index;
        return inputs.size() + neurons.size() + signal.index;
    }
    std::size_t slots() const { return inputs.size() + neurons.size() + lets.size(); }

    const std::string& name(Signal signal) const;
    /// Throws InputError if no neuron has this name. Takes linear time.
    std::size_t neuron_index(std::string_view wanted) const;

    State initial_state() const;
    /// Throws InputError unless there is a value in [0, 1] for each neuron.
    void set_initial_state(const State& state);

    /// The first neuron or let with a weight, bias or initial value that is not exact in binary.
    std::optional<Signal> first_non_dyadic() const;
    /// Whether every let is a sum.
    bool is_first_order() const;
    /// Throws InputError, which says that `user` takes only such nets, unless it is.
    void require_first_order(std::string_view user) const;
};

inline Signal neuron_signal(std::size_t index) {
    return {Signal::Kind::neuron, static_cast<std::uint32_t>(index)};
}

inline Signal let_signal(std::size_t index) {
    return {Signal::Kind::let, static_cast<std::uint32_t>(index)};
}

/// `form` with every let that is a sum replaced by its definition.
Form without_lets(const Net& net, const Form& form);

}  // namespace satlin
