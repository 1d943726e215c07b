#include "satlin/precision/plan.hpp"

#include <algorithm>

#include "analysis/describe.hpp"
#include "analysis/error_plan.hpp"
#include "analysis/growth.hpp"
#include "analysis/higher_order.hpp"
#include "analysis/resize.hpp"
#include "analysis/value_sets.hpp"
#include "ir/curve.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"
#include "ir/unread.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::uint64_t stack_cells(const Plan& plan, const Budget& budget) {
    std::uint64_t cells = budget.cells.value_or(budget.ticks ? 1 : default_cells);
    for (std::size_t s = 0; s < plan.graph->stacks.size(); ++s) {
        const TickGraph::Stack& stack = plan.graph->stacks[s];
        std::uint64_t depth = stack.init.size();
        if (depth > budget.cells.value_or(max_cells)) {
            throw LimitError("stack '{}' starts with {} digits, but has only {} cells",
                             plan.net.stacks[s].name, depth, budget.cells.value_or(max_cells));
        }
        cells = std::max<std::uint64_t>(cells, stack.min_cells);
        if (budget.cells) continue;
        for (const TickGraph::Copy& copy : stack.copies) {
            if (copy.restarts) depth = std::max<std::uint64_t>(depth, stack.window);
        }
        cells = std::max(cells, depth + std::min(budget.ticks.value_or(depth), max_cells));
    }
    return std::min(cells, max_cells);
}

/// The fraction bits of one copy of a stack. A copy that is only ever written by a pop needs one
/// digit fewer than the stack's capacity.
Bits copy_bits(const Plan& plan, std::size_t index, const TickGraph::Copy& copy) {
    const TickGraph::Stack& stack = plan.graph->stacks[index];
    const bool starts_full = copy.neuron == plan.net.stacks[index].copies.front() ||
                             (!stack.init.empty() && plan.net.neurons[copy.neuron].init != 0);
    const bool is_short =
        copy.growth < 0 && !copy.restarts && !starts_full && plan.cells > stack.window;
    return static_cast<Bits>(plan.cells - (is_short ? 1 : 0)) * stack.digit_bits + copy.scale;
}

void size_from_graph(Plan& plan) {
    std::vector<TickGraph::Fixed> seen_bits(plan.neurons.size());
    for (const TickGraph::Node& node : plan.graph->nodes) {
        for (const auto& [neuron, value] : node.values) seen_bits[neuron] |= value;
    }
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        NeuronPlan& neuron = plan.neurons[i];
        const Rational bits = to_rational(seen_bits[i]);
        neuron.fraction_bits = fraction_bits(bits);
        neuron.reaches_one = bits >= 1;
        neuron.reason = bits == 0   ? "always 0"
                        : bits == 1 ? "Boolean"
                                    : "takes finitely many values";
    }
    for (std::size_t s = 0; s < plan.graph->stacks.size(); ++s) {
        const TickGraph::Stack& stack = plan.graph->stacks[s];
        for (const TickGraph::Copy& copy : stack.copies) {
            NeuronPlan& neuron = plan.neurons[copy.neuron];
            neuron.fraction_bits = copy_bits(plan, s, copy);
            neuron.low_bits = copy.growth > 0 || copy.restarts ? LowBits::checked : LowBits::zero;
            neuron.growth = Growth::per_cell;
            neuron.growth_bits = stack.digit_bits;
            neuron.reason = fmt::format("holds stack {}", plan.net.stacks[s].name);
        }
    }
}

void size_by_counting(Plan& plan) {
    const std::vector<NeuronValues> values = value_sets(plan.net, plan.input_range);
    std::vector<Bits> ceilings(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        ceilings[i] = values[i].fraction_bits.value_or(no_ceiling);
    }
    const std::vector<GrowthBound> bounds =
        bound_growth(plan.net, std::min(plan.cells, plan.ticks.value_or(max_cells)), ceilings);
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        NeuronPlan& neuron = plan.neurons[i];
        neuron.fraction_bits = bounds[i].bits;
        neuron.reaches_one = values[i].reaches_one;
        neuron.saturates = values[i].saturates();
        if (bounds[i].per_tick == 0) {
            neuron.reason = bounds[i].bits == 0 ? "Boolean" : "no loop adds bits";
            continue;
        }
        neuron.low_bits = LowBits::checked;
        neuron.growth = Growth::per_tick;
        neuron.growth_bits = bounds[i].per_tick;
        neuron.reason = "a loop adds bits";
    }
}

Plan exact_plan(Net net, const Budget& budget) {
    Plan plan = unsized_plan(std::move(net), budget.input_range);
    plan.ticks = budget.ticks;
    auto explored = explore(plan.net, plan.input_range);
    if (auto* graph = std::get_if<TickGraph>(&explored)) {
        plan.graph = std::make_shared<const TickGraph>(std::move(*graph));
        plan.cells = stack_cells(plan, budget);
        size_from_graph(plan);
        if (!plan.graph->stacks.empty()) return plan;
        const std::vector<NeuronValues> values = value_sets(plan.net, plan.input_range);
        for (std::size_t i = 0; i < values.size(); ++i)
            plan.neurons[i].saturates = values[i].saturates();
    } else {
        if (!plan.net.stacks.empty()) plan.unproved_claim = std::get<std::string>(explored);
        plan.cells =
            budget.cells.value_or(std::min(budget.ticks.value_or(default_cells), max_cells));
        size_by_counting(plan);
    }
    return plan;
}

/// Whether no tick within the horizon can run out of space.
bool lasts(const Plan& exact) {
    const bool has_room = exact.ticks && *exact.ticks <= exact.cells;
    return !some_grow(exact, Growth::capped) && !higher_order::has_unproved_quotient(exact) &&
           (has_room || !some_grow(exact, Growth::per_tick));
}

/// The exact plan if it lasts and is no wider, and otherwise a rounded one.
Plan narrower_plan(Plan exact, const Budget& budget) {
    // A proved stack keeps only a window in its neurons, and its capacity is a budget of its own.
    if (exact.graph && !exact.graph->stacks.empty()) return exact;
    const auto widest = [](const Plan& plan) {
        return std::ranges::max_element(plan.neurons, {}, &NeuronPlan::bits)->bits();
    };
    try {
        Plan rounded = make_error_plan(exact.net, budget);
        if (!lasts(exact) || widest(rounded) < widest(exact)) return rounded;
    } catch (const UnmetError&) {
        if (!lasts(exact)) throw;
    }
    return exact;
}

Plan resized(Plan plan, const Budget& budget) {
    if (!plan.graph) return make_plan(std::move(plan.net), budget);
    plan.ticks = budget.ticks;
    plan.cells = stack_cells(plan, budget);
    size_from_graph(plan);
    return plan;
}

}  // namespace

Plan unsized_plan(Net net, const Range& input_range) {
    if (const std::optional<Signal> signal = net.first_non_dyadic()) {
        throw UnmetError(
            "'{}' has a weight or initial value that is not exact in binary, so no width is exact; "
            "allow an error with `error`",
            net.name(*signal));
    }
    for (const Input& input : net.inputs) input_grid(input, input_range);
    Plan plan;
    plan.neurons.resize(net.neurons.size());
    plan.output_errors.resize(net.outputs.size());
    plan.net = std::move(net);
    plan.input_range = input_range;
    return plan;
}

Rational Plan::error_bound() const {
    if (output_errors.empty()) return exact ? 0 : 1;
    return *std::max_element(output_errors.begin(), output_errors.end());
}

Plan make_plan(Net net, const Budget& budget) {
    if (budget.cells == 0U) throw InputError("a stack needs at least one cell");
    if (budget.cells > max_cells) throw LimitError("a stack may have at most {} cells", max_cells);
    net = with_input_bits(std::move(net), budget.input_bits);
    if (budget.error.value_or(0) < 0) throw InputError("the error allowed cannot be negative");
    empty_unread_lets(net);
    const bool may_round = budget.error.value_or(0) > 0;
    const auto curve = std::ranges::find(net.lets, Operation::curve, &Let::operation);
    if (may_round && (curve != net.lets.end() || net.first_non_dyadic()))
        return make_error_plan(std::move(net), budget);
    if (curve != net.lets.end())
        throw UnmetError("'{}' is a curve, so no width is exact; allow an `error`", curve->name);
    Plan exact = net.is_first_order() ? exact_plan(std::move(net), budget)
                                      : higher_order::exact_plan(net, budget);
    return may_round ? narrower_plan(std::move(exact), budget) : std::move(exact);
}

Plan with_cells(Plan plan, std::uint64_t cells) {
    const Budget budget{.cells = cells, .ticks = plan.ticks, .input_range = plan.input_range};
    if (cells == 0 || cells > max_cells) return make_plan(std::move(plan.net), budget);
    return resized(std::move(plan), budget);
}

Plan with_ticks(Plan plan, std::uint64_t ticks) {
    const Budget budget{.ticks = ticks, .input_range = plan.input_range};
    return resized(std::move(plan), budget);
}

Plan truncating_plan(Net net, Bits fraction_bits, const Range& input_range) {
    Plan plan = unsized_plan(std::move(net), input_range);
    plan.exact = false;
    plan.output_errors.clear();
    for (std::size_t i = 0; i < plan.net.lets.size(); ++i) {
        const Let& let = plan.net.lets[i];
        if (!let.is_activation()) continue;
        const Bits bits = let.operation == Operation::curve
                              ? std::clamp(fraction_bits, min_curve_bits, max_curve_bits)
                              : fraction_bits;
        plan.lets[i] = {bits, LowBits::truncated, false, "as asked"};
    }
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        Rational& init = plan.net.neurons[i].init;
        init = rounded_down(init, fraction_bits);
        plan.neurons[i] = {
            .fraction_bits = fraction_bits, .low_bits = LowBits::truncated, .reason = "as asked"};
    }
    if (!plan.net.is_first_order()) higher_order::size_truncated_quotients(plan, fraction_bits);
    return plan;
}

}  // namespace satlin
