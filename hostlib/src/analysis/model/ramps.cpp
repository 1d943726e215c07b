#include "analysis/model/ramps.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/error/bundles.hpp"
#include "satlin/support/error.hpp"

namespace satlin::models {
namespace {

using error_bounds::Slope;

/// The model with a new input in place of each tanh, all inputs in [0, 1], and every unit shown.
Model with_free_tanh(const Pipeline& pipeline) {
    // Not dyadic, so that no analysis takes the values to be on the new inputs' grid.
    const Rational reach = ratio(3073, 3072);
    const Range& range = pipeline.range;
    Model model = pipeline.model;
    model.outputs = pipeline.live;
    for (Unit& unit : model.units) {
        for (auto& [source, weight] : unit.form.terms) {
            if (source.kind != Signal::Kind::input) continue;
            unit.form.bias += weight * range.low;
            weight *= (range.high - range.low) * reach;
        }
        if (std::exchange(unit.kind, UnitKind::sum) == UnitKind::tanh) {
            unit.form = reach * (2 * Form(model_input(model.inputs.size())) - 1);
            model.inputs.push_back(unit.name);
        }
        unit.form.normalise();
    }
    return model;
}

/// How far any output can move, in the user's units, if each tanh is off by up to 1 at each step.
/// With tanh's slope in [0, 1], the errors are those of the net that has one ramp of slope 1 for
/// it, and noise after that ramp. Its scalings are only a change of units here.
double gain_from_tanh(const Pipeline& pipeline, const std::vector<Scaling>& scalings,
                      error_bounds::Horizon steps) {
    const Net net = pipeline.net(scalings, Curve{});
    const error_bounds::FlatRows rows(net);
    const std::size_t size = net.neurons.size();
    error_bounds::ErrorSystem system{rows,
                                     steps ? std::optional(*steps + pipeline.delay) : std::nullopt,
                                     std::vector<std::size_t>(size),
                                     std::vector(size, Slope::one),
                                     error_bounds::Numbers(size),
                                     std::vector<bool>(size),
                                     error_bounds::Numbers(size, infinity)};
    for (std::size_t i = 0; i < size; ++i) {
        system.neurons[i] = i;
        if (i >= pipeline.live.size()) continue;
        const Unit& unit = pipeline.model.units[pipeline.live[i]];
        if (unit.kind == UnitKind::tanh || unit.low || unit.high) system.slopes[i] = Slope::any;
        if (unit.kind == UnitKind::tanh) system.noise[i] = 0.5;
    }
    error_bounds::Numbers scales(net.outputs.size());
    for (std::size_t i = 0; i < scales.size(); ++i) {
        scales[i] = above(scalings[pipeline.model.outputs[i]].scale);
        system.tolerances[net.outputs[i]] = 1 / scales[i];
    }
    std::vector<error_bounds::Bundle> bundles = error_bounds::find_bundles(net);
    std::erase_if(bundles, [&](const auto& bundle) {
        return std::ranges::none_of(
            bundle.ramps, [&](const auto& ramp) { return system.noise[ramp.neuron] > 0; });
    });
    if (bundles.size() != tanh_units(pipeline)) throw std::logic_error("a tanh is not a bundle");
    const error_bounds::Numbers errors =
        bundled_gain(system, bundles, error_bounds::Effort::full).errors(system.noise);
    double gain = 0;
    for (std::size_t i = 0; i < scales.size(); ++i)
        gain = std::max(gain, errors[net.outputs[i]] * scales[i]);
    return gain * (1 + error_bounds::roundoff(0));
}

}  // namespace

std::size_t tanh_units(const Pipeline& pipeline) {
    return std::ranges::count_if(pipeline.live, [&](std::size_t i) {
        return pipeline.model.units[i].kind == UnitKind::tanh;
    });
}

Sums proved_sums_with_any_curve(const Pipeline& pipeline, std::optional<std::uint64_t> steps) {
    const Model model = with_free_tanh(pipeline);
    return proved_sums({model, {Range{0, 1}}}, steps);
}

std::pair<Curve, Rational> proved_curve(const Pipeline& pipeline,
                                        const std::vector<Scaling>& scalings,
                                        std::optional<std::uint64_t> steps, const Rational& error) {
    const double gain = gain_from_tanh(pipeline, scalings, steps);
    const std::vector<Curve> curves = curves_for(tanh_units(pipeline));
    for (const Curve& curve : curves) {
        const double share = &curve == &curves.back() ? 0.9 : 0.75;
        if (gain * curve.error <= share * error.get_d()) return {curve, gain * curve.error};
    }
    throw UnmetError(
        "with {} ramps for each Tanh or Sigmoid, the most for this model, {}; --calibrate DATA.csv "
        "tests on data in place of proving",
        curves.back().ramps.size(),
        std::isfinite(gain)
            ? fmt::format("their error is proved only small enough for --error {:.3g}",
                          gain * curves.back().error * 1.125)
        : steps ? "no bound on their error is proved"
                : "no bound on their error is proved for ever, so give --ticks");
}

}  // namespace satlin::models
