#pragma once

#include "satlin/model/model.hpp"
#include "satlin/net/ports.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

inline constexpr Bits default_model_input_bits = 16;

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
    /// A range for each input, in place of `input_range`.
    std::vector<Range> input_ranges;
};

struct ModelNet {
    Net net;
    ModelPorts ports;
    /// The net's horizon, and the error that is left for its plan.
    Budget budget;
};

/// A net that computes exactly what the model does, for every input in range. Each unit's range is
/// proved, so the net saturates only where the model does. Throws UnmetError if no range is.
/// Only tanh is not exact, and is within the ports' `activation_error`.
ModelNet translate(const Model& model, const ModelOptions& options = {});

}  // namespace satlin
