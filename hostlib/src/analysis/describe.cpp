#include "analysis/describe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/higher_order.hpp"

namespace satlin {

std::string growth_text(const NeuronPlan& neuron) {
    if (neuron.growth == Growth::none) return "none";
    if (neuron.growth == Growth::capped) return "capped by `cells`";
    return fmt::format("{} bit{} a {}", neuron.growth_bits, neuron.growth_bits == 1 ? "" : "s",
                       neuron.growth == Growth::per_cell ? "cell" : "tick");
}

std::string reason_text(const NeuronPlan& neuron) {
    return neuron.reason + (neuron.saturates ? "" : "; never saturates");
}

bool some_grow(const Plan& plan, Growth growth) {
    return std::ranges::count(plan.neurons, growth, &NeuronPlan::growth) > 0;
}

Conditions conditions_of(const Plan& plan) {
    Conditions conditions{.ticks = plan.ticks};
    if (some_grow(plan, Growth::per_tick))
        conditions.ticks = std::min(plan.cells, plan.ticks.value_or(plan.cells));
    if (plan.ticks && !plan.net.halt && some_grow(plan, Growth::capped))
        conditions.ticks = std::min(*plan.ticks, ticks_that_fit(plan));
    if (some_grow(plan, Growth::per_cell) || some_grow(plan, Growth::capped))
        conditions.cells = plan.cells;
    return conditions;
}

}  // namespace satlin
