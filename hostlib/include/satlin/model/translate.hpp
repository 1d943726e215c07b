#pragma once

#include "satlin/model/model.hpp"
#include "satlin/net/ports.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

/// The grid of a model that must be exact, if none is declared.
inline constexpr Bits exact_model_input_bits = 16;

/// In the user's units.
struct ModelOptions {
    std::optional<Range> input_range;
    /// Declares that samples are multiples of 2^-input_bits. Otherwise satlin picks a grid, and
    /// the bound covers rounding onto it.
    std::optional<Bits> input_bits;
    /// The most steps in a sequence, in place of the model's own.
    std::optional<std::uint64_t> steps;
    /// What the outputs may be off by.
    Rational error = scaled(1, -16);
    /// Whether a model that is exact in binary must give such a net, as plans with no error need.
    /// Otherwise a model with long weights is scaled more tightly, which saves up to a bit.
    bool keep_dyadic = false;
    /// A range for each input, in place of `input_range`.
    std::vector<Range> input_ranges;
};

namespace models {
struct Origin;
}

struct ModelNet {
    Net net;
    ModelPorts ports;
    /// The net's horizon, and the error that is left for its plan.
    Budget budget;
    /// By neuron: its value in the model's units.
    std::vector<Scaling> neurons;
    /// Whether the model is linear and has memory.
    bool is_filter = false;
    /// What became of each of the model's units, if `translate` made the net.
    std::shared_ptr<const models::Origin> origin;
};

/// A step graph that computes what the model does, for every input in range. Each unit's range is
/// proved, so the net saturates only where the model does. Throws UnmetError if no range is.
ModelNet translate(const Model& model, const ModelOptions& options = {});

/// By output, in the user's units: what a run must add to its bound if it rounded samples onto a
/// declared grid, each by up to this many last places.
std::vector<Rational> off_grid_errors(const ModelNet& made, double places);

/// A net of the papers, with no clamps or curves. Hold each row for `ticks_per_step` ticks. The
/// outputs of row t are there after the ticks of row t + `delay`.
struct PlainNet {
    Net net;
    std::uint64_t ticks_per_step = 1;
    std::uint64_t delay = 0;
};

/// The model with its exact weights, and with sums of ramps for its curves. Those are fine enough
/// for the plan's bound, so for a net with no curves any plan will do.
PlainNet plain_net(const ModelNet& made, const Plan& plan = {});

/// For a linear filter with no horizon: the most that any output can keep from 0, in the user's
/// units, once the inputs have been 0 for long enough.
std::optional<Rational> largest_limit_cycle(const ModelNet& made, const Plan& plan);

}  // namespace satlin
