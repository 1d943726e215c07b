#include <algorithm>

#include "analysis/error_plan.hpp"
#include "analysis/higher_order.hpp"
#include "analysis/higher_order/analysis.hpp"
#include "analysis/narrower_plan.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace higher_order {
namespace {

Plan counted_plan(const Net& net, const Sets& sets, const Budget& budget) {
    Plan plan = truncating_plan(net, 0, budget.input_range);
    plan.net = net;
    plan.exact = true;
    plan.ticks = budget.ticks;
    plan.output_errors.assign(net.outputs.size(), 0);
    if (!net.stacks.empty()) plan.unproved_claim = "the net is not first-order";
    size_exactly(plan, sets, budget);
    return plan;
}

bool has_unproved_quotient(const Plan& plan) {
    return std::ranges::any_of(
        plan.lets, [](const auto& quotient) { return quotient.second.low_bits != LowBits::zero; });
}

/// Throws UnmetError for a quotient that is seen to repeat, unless no error at all was asked for.
void look_for_remainders(Plan& plan, const Budget& budget) {
    if (!has_unproved_quotient(plan)) return;
    const auto found = find_repeating_quotient(plan.net, plan.input_range);
    if (!found || found->tick > plan.ticks.value_or(found->tick)) return;
    const bool is_short = bit_length(found->value.get_den()) <= 32;
    const std::string reason =
        fmt::format("not exact in binary: it can {} in tick {}",
                    is_short ? "be " + found->value.get_str() : "repeat", found->tick);
    plan.lets[found->let].reason = reason;
    if (budget.error) return;
    throw UnmetError("'{}' is {}, so no width is exact; allow an error with `error`",
                     plan.net.lets[found->let].name, reason);
}

}  // namespace

Plan make_plan(const Net& net, const Budget& budget) {
    const bool may_round = budget.error.value_or(0) > 0;
    const auto curve = std::ranges::find(net.lets, Operation::curve, &Let::operation);
    if (may_round && (curve != net.lets.end() || net.first_non_dyadic()))
        return make_error_plan(net, budget);
    if (curve != net.lets.end())
        throw UnmetError("'{}' is a curve, so no width is exact; allow an `error`", curve->name);
    Plan exact = counted_plan(net, signal_sets(net, budget.input_range), budget);
    if (!may_round) {
        look_for_remainders(exact, budget);
        return exact;
    }
    const bool lasts = !has_unproved_quotient(exact) &&
                       std::ranges::count(exact.neurons, Growth::capped, &NeuronPlan::growth) == 0;
    return narrower_plan(std::move(exact), lasts, [&] { return make_error_plan(net, budget); });
}

}  // namespace higher_order

std::optional<Signal> first_inexact(const Net& net, const Range& input_range) {
    if (const std::optional<Signal> signal = net.first_non_dyadic()) return signal;
    if (std::ranges::count(net.lets, Operation::quotient, &Let::operation) == 0) return {};
    const auto found = higher_order::find_repeating_quotient(net, input_range);
    return found ? std::optional(let_signal(found->let)) : std::nullopt;
}

}  // namespace satlin
