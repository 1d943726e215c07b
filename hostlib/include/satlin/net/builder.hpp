#pragma once

#include <unordered_map>

#include "satlin/net/net.hpp"

namespace satlin {

/// The right side of a neuron's equation.
struct Saturated {
    Form form;
};

inline Saturated sat(Form form) {
    return {std::move(form)};
}

/// Throws LimitError if this is more inputs, neurons and lets than a net may have.
void check_signal_count(std::size_t count);

/// Builds a valid Net from equations:
///
///     NetBuilder net;
///     const Signal D = net.input("D"), V = net.input("V"), q = net.neuron("q");
///     net.update(q, sat(q / 4 + D / 2 + ratio(1, 4) + V - 1));
///     net.output(net.neuron("top", sat(4 * q - 2)));
///
/// A mistake throws InputError with its cause; a reader of files adds the position.
class NetBuilder {
public:
    Signal input(std::string name, Bits fraction_bits = 0);
    /// Declares a neuron, so that equations can read it before `update` gives its own.
    Signal neuron(std::string name);
    Signal neuron(std::string name, Saturated equation);
    Signal let(std::string name, Form form);
    /// A product, a quotient or an AND. An operand that is more than a signal gets a let of its
    /// own.
    Signal let(std::string name, Operation operation, Form left, Form right);

    /// sat(form), within the tick.
    Signal clamp(std::string name, Form form);
    Signal curve(std::string name, const Curve& curve, Form argument);

    /// Lets that are named for their operations and numbered. A constant only scales the other
    /// form.
    Form product(Form left, Form right);
    Form quotient(Form numerator, Form denominator);
    Form bitwise_and(Form left, Form right);

    void update(Signal neuron, Saturated equation);
    void init(Signal neuron, const Rational& value);
    void output(Signal neuron);
    void halt(Signal neuron);
    void stack(std::string name, std::uint32_t base, std::vector<std::uint32_t> digits,
               const std::vector<Signal>& copies, Form value);

    std::optional<Signal> find(const std::string& name) const;
    Net build() &&;

private:
    Signal declare(const std::string& name, Signal::Kind kind, std::size_t index);
    Signal as_operand(Form form);
    std::string numbered(std::string_view stem);
    std::size_t as_neuron(Signal signal, std::string_view role) const;

    Net net_;
    std::unordered_map<std::string, Signal> names_;
    std::vector<bool> has_equation_;
    std::vector<bool> is_output_;
    std::size_t numbered_lets_ = 0;
};

}  // namespace satlin
