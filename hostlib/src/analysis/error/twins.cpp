#include "analysis/error/twins.hpp"

#include <algorithm>
#include <cmath>

#include "ir/curve.hpp"

namespace satlin::error_bounds {
namespace {

/// The share of its effect that a change has left when it counts as forgotten.
constexpr double forgotten = 0.01;

double code_of(const CurveTable& table, double sum) {
    const double argument = std::floor(std::ldexp(sum, static_cast<int>(table.argument_bits)));
    return static_cast<double>(
        table.code(std::llround(std::fmax(-0x1p62, std::fmin(argument, 0x1p62)))));
}

}  // namespace

Twins::Twins(FloatGraph source, const Datapath& datapath)
    : source_(std::move(source)),
      rounded_(datapath.net(), datapath.plan->input_range),
      steps_(rounded_.slots()),
      tables_(rounded_.slots()),
      start_{source_.initial_values(), rounded_.initial_values(), Numbers(source_.slots())} {
    const Plan& plan = *datapath.plan;
    if (plan.net.halt) halt_ = source_.inputs + *plan.net.halt;
    const auto steps = [](Bits bits) { return std::exp2(std::min<Bits>(bits, 1000)); };
    for (std::size_t i = 0; i < plan.neurons.size(); ++i)
        steps_[rounded_.next_slot(i)] = steps(plan.neurons[i].fraction_bits);
    for (const auto& [let, own] : plan.lets) {
        steps_[rounded_.first_node() + let] = steps(own.fraction_bits);
        tables_[rounded_.first_node() + let] = datapath.lets[let].table;
    }
}

void Twins::advance(State& now, State& next) const {
    source_.evaluate(now.source, &now.sums);
    for (std::size_t slot = rounded_.first_node(); slot < rounded_.slots(); ++slot) {
        const FloatGraph::Node& node = rounded_.at(slot);
        const double sum = node.sum(now.rounded);
        const double steps = steps_[slot];
        const double half = node.operation == Operation::product ? 0.5 : 0;
        now.rounded[slot] = steps == 0 ? sum
                            : tables_[slot]
                                ? code_of(*tables_[slot], sum) / steps
                                : std::floor(node.activated(sum) * steps + half) / steps;
    }
    source_.advance(now.source, next.source);
    rounded_.advance(now.rounded, next.rounded);
}

void Twins::seed(const Numbers& later, Numbers& earlier) const {
    std::ranges::fill(earlier, 0);
    std::copy_n(later.begin() + source_.inputs, source_.neurons(),
                earlier.end() - source_.neurons());
}

double Twins::pull_back(const State& now, const Numbers& later, Numbers& earlier) const {
    seed(later, earlier);
    source_.pull_back(now.source, &now.sums, earlier);
    double reach = 0;
    for (std::size_t slot = source_.first_node(); slot < source_.slots(); ++slot) {
        if (steps_[slot] > 0 && (tables_[slot] || source_.at(slot).slope(now.sums[slot]) != 0))
            reach += std::abs(earlier[slot]) / steps_[slot] / 2;
    }
    return reach;
}

std::size_t Twins::memory(const std::vector<std::size_t>& slots, std::size_t most) const {
    // A gate can hold a value for any time.
    if (std::ranges::any_of(source_.nodes, &FloatGraph::Node::has_operands)) return most;
    Numbers later(source_.slots());
    Numbers earlier(later.size());
    // Unequal weights, so that what two of them remember does not cancel.
    for (std::size_t i = 0; i < slots.size(); ++i) later[slots[i]] = std::sqrt(i + 1.0);
    double total = 0;
    for (std::size_t ticks = 0; ticks < most; ++ticks) {
        double left = 0;
        for (std::size_t slot = source_.inputs; slot < source_.first_node(); ++slot)
            left += std::abs(later[slot]);
        if (left * static_cast<double>(ticks) < forgotten * total) return ticks;
        total += left;
        seed(later, earlier);
        source_.pull_back(start_.source, nullptr, earlier);
        later.swap(earlier);
    }
    return most;
}

}  // namespace satlin::error_bounds
