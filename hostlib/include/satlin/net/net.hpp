#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// One input, neuron or let, which a linear form can read; not a time series. It is an index into
/// one of the net's three lists.
struct Signal {
    enum class Kind : std::uint8_t { input, neuron, let };

    Kind kind = Kind::neuron;
    std::uint32_t index = 0;

    auto operator<=>(const Signal&) const = default;
};

struct Term {
    Signal source;
    Rational weight;

    bool operator==(const Term&) const = default;
};

/// bias + sum of weight * source. Signals, integers and rationals convert to forms, so that
/// `q / 4 + D / 2 + V - 1` is one. Floating-point numbers do not: weights are exact.
struct Form {
    Rational bias;
    std::vector<Term> terms;

    Form() = default;
    Form(Signal source) : terms{{source, 1}} {}
    Form(std::integral auto constant) : bias(constant) {}
    template <typename Kind, typename Expression>
    Form(const __gmp_expr<Kind, Expression>& constant) : bias(constant) {}

    Form& operator+=(const Form& other);
    Form& operator-=(const Form& other);
    Form& operator*=(const Rational& factor);
    bool operator==(const Form&) const = default;

    /// Sorts the terms by source, merges repeats and drops zeros. Forms in a Net are like this.
    void normalise();
};

Form operator+(Form left, const Form& right);
Form operator-(Form left, const Form& right);
Form operator-(Form form);
Form operator*(const Rational& factor, Form form);
Form operator/(Form form, const Rational& divisor);

inline constexpr std::size_t max_signals = 2'000'000;
inline constexpr Bits max_input_bits = 60;
/// No run makes a value of more bits. A product can double them in a tick.
inline constexpr Bits max_value_bits = Bits{1} << 28;

/// A value in [0, 1] on a grid of 2^-fraction_bits. With no fraction bits it is a binary line.
struct Input {
    std::string name;
    Bits fraction_bits = 0;
    /// Where this input stays, besides any range that is given for all. Files do not store it.
    Range range;

    bool operator==(const Input&) const = default;
};

/// x' = sat(form).
struct Neuron {
    std::string name;
    Form form;
    Rational init;

    bool operator==(const Neuron&) const = default;
};

/// What a let does with its form. A net of the papers has only the first four, and is of higher
/// order if it has any but `sum`. AND works on binary expansions that do not end in ones, and on
/// two's complement below zero. A clamp is a neuron with no delay.
enum class Operation : std::uint8_t { sum, product, quotient, bitwise_and, clamp, curve };

/// Monotone, and in [0, 1]: 1 / (1 + e^-s), e^min(s, 0) and 1 / clamp(s, 1, reach).
enum class Function : std::uint8_t { sigmoid, exp, reciprocal };

/// Straight lines between points of a function, which are nowhere further than 2^-bits from it.
struct Curve {
    Function function = Function::sigmoid;
    /// Of a reciprocal; at least 2.
    std::int64_t reach = 0;
    Bits bits = 64;

    auto operator<=>(const Curve&) const = default;
};

/// An operation within a tick. It may read earlier lets.
struct Let {
    std::string name;
    /// If the let has operands, this is just the two in order, each with weight 1.
    Form form;
    Operation operation = Operation::sum;
    Curve curve;

    /// Whether it is a clamp or a curve, whose value is in [0, 1].
    bool is_activation() const { return operation >= Operation::clamp; }
    /// Whether it is a product, a quotient or an AND.
    bool has_operands() const { return operation != Operation::sum && !is_activation(); }
    Signal left() const { return form.terms.front().source; }
    Signal right() const { return form.terms.back().source; }
    bool operator==(const Let&) const = default;
};

/// Neurons, or lets of one operation, that come from one layer of a model and do not read each
/// other within a tick. They are consecutive.
struct Layer {
    std::string name;
    std::vector<Signal> rows;

    bool operator==(const Layer&) const = default;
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

/// A tick in exact rationals: the only meaning of a program. The lets are worked out in order, and
/// then every neuron takes its next value at once. With only sums this is x' = sat(Ax + Bu + c).
/// With clamps and curves it is a step graph, which `expand` turns into a net of the papers.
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
    /// As an importer gave them. If there are any, they hold every neuron and let.
    std::vector<Layer> layers;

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
