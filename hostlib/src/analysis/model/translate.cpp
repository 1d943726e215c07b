#include "satlin/model/translate.hpp"

#include <algorithm>

#include "analysis/error/rounding.hpp"
#include "analysis/model/pipeline.hpp"
#include "analysis/model/ramps.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::optional<std::uint64_t> steps_of(const Model& model, const ModelOptions& options) {
    return options.steps ? options.steps : model.steps;
}

/// Puts constants in place of the units that never leave a limit, of which training leaves many.
Model without_stuck_units(Model model, const std::vector<std::size_t>& live,
                          const models::Sums& sums) {
    std::vector<std::optional<Rational>> stuck(model.units.size());
    for (const std::size_t i : live) {
        const Unit& unit = model.units[i];
        const Rational value = unit.clamped(sums[i].low);
        if (unit.kind != UnitKind::tanh && value == unit.clamped(sums[i].high)) stuck[i] = value;
    }
    for (Unit& unit : model.units) {
        for (auto& [source, weight] : unit.form.terms) {
            if (source.kind == Signal::Kind::input) continue;
            const std::optional<Rational>& value = stuck[source.index];
            if (!value ||
                (source == previous(source.index) && *value != model.units[source.index].init))
                continue;
            unit.form.bias += weight * *value;
            weight = 0;
        }
        unit.form.normalise();
    }
    return model;
}

/// Weights that are short are kept as they are, and long ones are rounded in any case.
models::Scales scales_for(const Model& model, const ModelOptions& options) {
    for (const Unit& unit : model.units) {
        for (const Term& term : unit.form.terms) {
            if (options.keep_dyadic ? !is_dyadic(term.weight)
                                    : !error_bounds::is_short(term.weight))
                return models::Scales::fitted;
        }
    }
    return models::Scales::powers_of_two;
}

}  // namespace

void models::require_translatable(const Model& model, const ModelOptions& options) {
    constexpr std::uint64_t max_steps = std::uint64_t{1} << 62;
    const std::optional<std::uint64_t> steps = steps_of(model, options);
    if (steps == 0U) throw InputError("a model must take at least one step");
    if (steps > max_steps) throw LimitError("a sequence may have at most 2^62 steps, or no limit");
    for (const Unit& unit : model.units) {
        if (unit.kind != UnitKind::sum && unit.kind != UnitKind::tanh)
            throw InputError("'{}' is neither a sum nor a tanh", unit.name);
    }
    if (model.outputs.empty()) throw InputError("the model has no outputs");
    if (!steps && !model.instability.empty())
        throw UnmetError("{}, so no bound holds for ever", model.instability);
}

ModelPorts models::ports_for(const Pipeline& pipeline, const ModelOptions& options) {
    return {.inputs = std::vector(pipeline.model.inputs.size(), pipeline.input),
            .delay = pipeline.delay,
            .steps = steps_of(pipeline.model, options),
            .fixed_length = pipeline.model.steps && !options.steps,
            .one_result = pipeline.model.one_result};
}

ModelNet models::model_net(const Pipeline& pipeline, const std::vector<Scaling>& scalings,
                           const Curve& curve, const ModelOptions& options) {
    ModelNet result{pipeline.net(scalings, curve),
                    ports_for(pipeline, options),
                    {.input_range = pipeline.net_range()}};
    for (const std::size_t unit : pipeline.model.outputs)
        result.ports.outputs.push_back(scalings[unit]);
    if (const auto steps = result.ports.steps) result.budget.ticks = *steps + pipeline.delay;
    result.budget.error = result.ports.net_error(options.error);
    return result;
}

ModelNet translate(const Model& model, const ModelOptions& options) {
    models::require_translatable(model, options);
    const Model shown = models::with_plain_outputs(model);
    const models::Pipeline whole(shown, options);
    // With no memory, every step is like the first.
    const bool has_memory = std::ranges::count(whole.is_state, true) > 0;
    const std::optional<std::uint64_t> steps = has_memory ? steps_of(model, options) : 1;
    const models::Sums sums = tanh_units(whole) > 0 ? proved_sums_with_any_curve(whole, steps)
                                                    : proved_sums(whole, steps);
    const Model pruned = without_stuck_units(shown, whole.live, sums);
    const models::Pipeline pipeline(pruned, options);
    const std::vector<Scaling> scalings = scalings_for(pipeline, sums, scales_for(model, options));
    if (tanh_units(pipeline) == 0) return model_net(pipeline, scalings, {}, options);
    const auto [curve, bound] = proved_curve(pipeline, scalings, steps, options.error);
    ModelNet result = model_net(pipeline, scalings, curve, options);
    result.ports.activation_error = bound;
    result.budget.error = result.ports.net_error(options.error);
    return result;
}

}  // namespace satlin
