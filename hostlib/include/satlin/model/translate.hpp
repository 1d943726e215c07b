#pragma once

#include "satlin/model/model.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

inline constexpr Bits default_model_input_bits = 16;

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

/// In the user's units.
struct ModelOptions {
    std::optional<Range> input_range;
    /// Samples are multiples of 2^-input_bits.
    std::optional<Bits> input_bits;
    /// The most steps in a sequence, in place of the model's own.
    std::optional<std::uint64_t> steps;
    /// What the outputs may be off by. It decides how many ramps stand for each tanh.
    Rational error = scaled(1, -16);
    /// Whether a model that is exact in binary must give such a net, as plans with no error need.
    /// Otherwise a model with long weights is scaled more tightly, which saves up to a bit.
    bool keep_dyadic = false;
};

struct ModelNet {
    Net net;
    ModelPorts ports;
    /// The net's input range and horizon, with no error.
    Budget budget;
};

/// A net that computes exactly what the model does, for every input in range. Each unit's range is
/// proved, so the net saturates only where the model does. Throws UnmetError if no range is.
/// Only tanh is not exact, and is within the ports' `activation_error`.
ModelNet translate(const Model& model, const ModelOptions& options = {});

}  // namespace satlin
