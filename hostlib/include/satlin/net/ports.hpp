#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// The user's value is offset + scale * the net's.
struct Scaling {
    Rational offset = 0;
    Rational scale = 1;

    Rational to_user(const Rational& value) const { return offset + scale * value; }
    Rational to_net(const Rational& value) const { return (value - offset) / scale; }
    bool operator==(const Scaling&) const = default;
};

/// How a model's signals enter and leave its net.
struct ModelPorts {
    /// Of every input.
    Scaling input;
    std::vector<Scaling> outputs;
    /// The outputs of step t are there after tick t + delay.
    std::uint64_t delay = 0;
    /// The most steps in a sequence for which the net is the model.
    std::optional<std::uint64_t> steps;
    /// Whether `steps` is the file's own length, and so one that signals must keep to.
    bool fixed_length = false;
    bool one_result = false;
    /// Bounds how far the ramps that stand for tanh move any output, in the user's units.
    Rational activation_error;

    /// The error that the net's outputs may have, for this one in the user's units.
    Rational net_error(const Rational& error) const;
    /// The largest of the net's output errors, in the user's units and with `activation_error`.
    Rational user_error(const std::vector<Rational>& errors) const;
};

/// The ports of a net that is its own model.
inline ModelPorts plain_ports(const Net& net) {
    return {.outputs = std::vector<Scaling>(net.outputs.size())};
}

}  // namespace satlin
