#include "analysis/error/twins.hpp"

#include <algorithm>
#include <cmath>

namespace satlin::error_bounds {
namespace {

/// The share of its effect that a change has left when it counts as forgotten.
constexpr double forgotten = 0.01;

std::vector<Row> rows_of(const Net& net) {
    std::vector<Row> rows;
    rows.reserve(net.neurons.size() + net.lets.size());
    for (const Neuron& neuron : net.neurons) rows.emplace_back(net, neuron.form);
    for (const Let& let : net.lets) rows.emplace_back(net, let.form);
    return rows;
}

Numbers initial_signals(const Net& net) {
    Numbers signals(net.slots());
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        signals[net.slot(neuron_signal(i))] = above(net.neurons[i].init);
    }
    return signals;
}

double sum(const Row& row, const Numbers& signals) {
    double total = row.bias;
    for (const Row::Entry& entry : row.entries) total += entry.weight * signals[entry.slot];
    return total;
}

void spread(const Row& row, double factor, Numbers& signals) {
    if (factor == 0) return;
    for (const Row::Entry& entry : row.entries) signals[entry.slot] += factor * entry.weight;
}

}  // namespace

Twins::Twins(const Net& source, const Plan& plan)
    : first_neuron_(source.inputs.size()),
      first_let_(first_neuron_ + source.neurons.size()),
      source_(rows_of(source)),
      rounded_(rows_of(plan.net)),
      start_{initial_signals(source), initial_signals(plan.net)} {
    if (source.halt) halt_ = first_neuron_ + *source.halt;
    for (const NeuronPlan& neuron : plan.neurons) {
        steps_.push_back(std::exp2(std::min<Bits>(neuron.fraction_bits, 1000)));
        places_.push_back(1 / steps_.back());
    }
    for (const Row& row : source_) work_ += 2 * static_cast<double>(row.entries.size() + 4);
}

void Twins::advance(State& now, State& next) const {
    for (std::size_t slot = first_let_; slot < now.source.size(); ++slot) {
        now.source[slot] = sum(source_[slot - first_neuron_], now.source);
        now.rounded[slot] = sum(rounded_[slot - first_neuron_], now.rounded);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        const double value = std::clamp(sum(rounded_[i], now.rounded), 0.0, 1.0);
        next.source[first_neuron_ + i] = std::clamp(sum(source_[i], now.source), 0.0, 1.0);
        next.rounded[first_neuron_ + i] = std::floor(value * steps_[i]) * places_[i];
    }
}

double Twins::pull_back(const State& after, const Numbers& later, Numbers& earlier) const {
    std::ranges::fill(earlier, 0);
    double reach = 0;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        const double value = after.source[first_neuron_ + i];
        if (value <= 0 || value >= 1) continue;
        reach += std::abs(later[first_neuron_ + i]) * places_[i] / 2;
        spread(source_[i], later[first_neuron_ + i], earlier);
    }
    pull_back_lets(earlier);
    return reach;
}

void Twins::pull_back_lets(Numbers& weights) const {
    for (std::size_t slot = weights.size(); slot-- > first_let_;) {
        spread(source_[slot - first_neuron_], weights[slot], weights);
    }
}

std::size_t Twins::memory(const std::vector<std::size_t>& slots, std::size_t most) const {
    Numbers later(start_.source.size());
    Numbers earlier(later.size());
    // Unequal weights, so that what two of them remember does not cancel.
    for (std::size_t i = 0; i < slots.size(); ++i) later[slots[i]] = std::sqrt(i + 1.0);
    double total = 0;
    for (std::size_t ticks = 0; ticks < most; ++ticks) {
        std::ranges::fill(earlier, 0);
        double left = 0;
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            left += std::abs(later[first_neuron_ + i]);
            spread(source_[i], later[first_neuron_ + i], earlier);
        }
        if (left * static_cast<double>(ticks) < forgotten * total) return ticks;
        total += left;
        pull_back_lets(earlier);
        later.swap(earlier);
    }
    return most;
}

}  // namespace satlin::error_bounds
