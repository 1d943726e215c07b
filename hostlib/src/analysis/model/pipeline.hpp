#pragma once

#include "analysis/model/curve.hpp"
#include "satlin/model/translate.hpp"

namespace satlin::models {

/// When a net computes each unit. A layer takes a tick, so a unit of depth d has its value for step
/// t after tick t + d, and rests until then.
struct Pipeline {
    Pipeline(const Model& source, const ModelOptions& options);

    /// The model as a net, if no unit's sum leaves its scaling except where the unit has a limit.
    /// The net's first neurons are the `live` units, in order. `scalings` is by unit. A tanh, which
    /// must not be an output, has the curve's first ramp there and the others later.
    Net net(const std::vector<Scaling>& scalings, const Curve& curve = {}) const;

    const Model& model;
    /// The inputs' range in the user's units, and how they enter the net.
    Range range;
    Scaling input;
    Bits input_bits = 0;
    Rational input_rest;

    /// The units that an output depends on.
    std::vector<std::size_t> live;
    /// By unit.
    std::vector<std::uint64_t> depths;
    std::vector<bool> is_state;
    std::vector<Rational> rests;
    std::uint64_t delay = 0;

    Range net_range() const { return {input.to_net(range.low), input.to_net(range.high)}; }
    /// The unit's sum while all that it reads rests.
    Rational sum_at_rest(std::size_t unit) const;
};

/// Throws if no net can be made, however its ranges are found.
void require_translatable(const Model& model, const ModelOptions& options);
/// All but the outputs' scalings.
ModelPorts ports_for(const Pipeline& pipeline, const ModelOptions& options);
ModelNet model_net(const Pipeline& pipeline, const std::vector<Scaling>& scalings,
                   const Curve& curve, const ModelOptions& options);
/// With a unit to copy each output that is a tanh, since no one neuron holds that.
Model with_plain_outputs(Model model);

/// Only to number a model's slots: inputs, then previous values, then current ones.
inline Net slots_of(const Model& model) {
    return {.inputs = std::vector<Input>(model.inputs.size()),
            .neurons = std::vector<Neuron>(model.units.size())};
}

/// The least power of two that is not below a positive value.
Rational power_of_two_above(const Rational& value);

/// By unit: where its sum stays, in the user's units. An end that lies past one of the unit's
/// limits may have been cut short, and shows only that the sum may pass that limit.
using Sums = std::vector<Range>;

/// Holds for every input in range, over this many steps. Throws UnmetError if nothing is proved.
Sums proved_sums(const Pipeline& pipeline, std::optional<std::uint64_t> steps);
/// Narrows the sums of units with a limit, unless that would take too long. The others keep ranges
/// that the error analysis can prove again, since it gains by knowing them to be linear.
void narrow_limited_sums(const Pipeline& pipeline, std::uint64_t steps, Sums& sums);
/// Powers of two keep a dyadic model dyadic, but waste half a bit on average.
enum class Scales : std::uint8_t { powers_of_two, fitted };

/// By unit: scalings with which the net is the model, if its sums stay in these ranges.
std::vector<Scaling> scalings_for(const Pipeline& pipeline, Sums sums,
                                  Scales scales = Scales::powers_of_two);

}  // namespace satlin::models
