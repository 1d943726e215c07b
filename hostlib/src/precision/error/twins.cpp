#include "precision/error/twins.hpp"

#include <algorithm>
#include <cmath>

namespace satlin::error_bounds {
namespace {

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
        next.rounded[first_neuron_ + i] = std::floor(value * steps_[i]) / steps_[i];
    }
}

double Twins::pull_back(const State& after, const Numbers& later, Numbers& earlier) const {
    std::ranges::fill(earlier, 0);
    double reach = 0;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        const double value = after.source[first_neuron_ + i];
        if (value <= 0 || value >= 1) continue;
        reach += std::abs(later[first_neuron_ + i]) / (2 * steps_[i]);
        spread(source_[i], later[first_neuron_ + i], earlier);
    }
    for (std::size_t slot = earlier.size(); slot-- > first_let_;) {
        spread(source_[slot - first_neuron_], earlier[slot], earlier);
    }
    return reach;
}

}  // namespace satlin::error_bounds
