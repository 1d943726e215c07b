#include "satlin/model/translate.hpp"

#include <algorithm>

#include "model/pipeline.hpp"
#include "model/ramps.hpp"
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
        if (value == unit.clamped(sums[i].high)) stuck[i] = value;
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

}  // namespace

Rational ModelPorts::net_error(const Rational& error) const {
    return (error - activation_error) / std::ranges::max(outputs, {}, &Scaling::scale).scale;
}

Rational ModelPorts::user_error(const std::vector<Rational>& errors) const {
    Rational largest;
    for (std::size_t i = 0; i < errors.size(); ++i)
        largest = std::max<Rational>(largest, errors[i] * outputs[i].scale);
    return largest + activation_error;
}

void models::require_translatable(const Model& model, const ModelOptions& options) {
    constexpr std::uint64_t max_steps = std::uint64_t{1} << 62;
    const std::optional<std::uint64_t> steps = steps_of(model, options);
    if (steps == 0U) throw InputError("a model must take at least one step");
    if (steps > max_steps) throw LimitError("a sequence may have at most 2^62 steps, or no limit");
    if (model.outputs.empty()) throw InputError("the model has no outputs");
    if (!steps && !model.instability.empty())
        throw UnmetError("{}, so no bound holds for ever", model.instability);
}

ModelPorts models::ports_for(const Pipeline& pipeline, const ModelOptions& options) {
    return {.input = pipeline.input,
            .delay = pipeline.delay,
            .steps = steps_of(pipeline.model, options),
            .fixed_length = pipeline.model.steps && !options.steps,
            .one_result = pipeline.model.one_result};
}

ModelNet models::model_net(const Pipeline& pipeline, const std::vector<Scaling>& scalings,
                           const ModelOptions& options) {
    ModelNet result{pipeline.net(scalings),
                    ports_for(pipeline, options),
                    {.input_range = pipeline.net_range()}};
    for (const std::size_t unit : pipeline.model.outputs)
        result.ports.outputs.push_back(scalings[unit]);
    if (const auto steps = result.ports.steps) result.budget.ticks = *steps + pipeline.delay;
    return result;
}

ModelNet translate(const Model& model, const ModelOptions& options) {
    models::require_translatable(model, options);
    if (models::has_tanh(model)) {
        const auto [curve, bound] =
            models::proved_curve(model, steps_of(model, options), options.error);
        ModelNet result = translate(with_ramps(model, curve), options);
        result.ports.activation_error = bound;
        return result;
    }
    const models::Pipeline whole(model, options);
    // With no memory, every step is like the first.
    const bool has_memory = std::ranges::count(whole.is_state, true) > 0;
    const models::Sums sums = proved_sums(whole, has_memory ? steps_of(model, options) : 1);
    const Model pruned = without_stuck_units(model, whole.live, sums);
    const models::Pipeline pipeline(pruned, options);
    return model_net(pipeline, scalings_for(pipeline, sums), options);
}

}  // namespace satlin
