#include "backend/host/dense/dense_engine.hpp"

#include <algorithm>

namespace satlin::host {
namespace {

/// Vectors take about this many products in the time that machine words take for one.
constexpr std::size_t vector_gain = 8;
/// Taking rows of inputs in blocks saves the time of about this many products in each tick.
constexpr std::size_t block_gain = 1 << 12;
/// If a larger share of sums must be taken again in integers, machine words are quicker.
constexpr double max_doubt = 0.25;

double doubtful_share(const DenseRows& rows) {
    double sum = 0;
    for (const auto* list : {&rows.lets, &rows.neurons}) {
        for (const DenseRow& row : *list) sum += std::min(row.doubt, 1.0);
    }
    return sum / static_cast<double>(rows.lets.size() + rows.neurons.size());
}

std::size_t weights_in(const Net& net) {
    std::size_t count = 0;
    for (const Let& let : net.lets) count += let.form.terms.size();
    for (const Neuron& neuron : net.neurons) count += neuron.form.terms.size();
    return count;
}

}  // namespace

DenseEngine::DenseEngine(const std::shared_ptr<const DenseNet>& net)
    : PlannedEngine(net->plan), state_(net), stream_(net) {}

void DenseEngine::reset() {
    state_.reset();
    ticks_ = 0;
}

Status DenseEngine::run(std::uint64_t count) {
    held_.assign(inputs_.begin(), inputs_.end());
    for (; count > 0; --count, ++ticks_) state_.tick(held_.data());
    return status_;
}

void DenseEngine::run_rows(const double* inputs, std::size_t rows, double* outputs) {
    if (rows == 0) return;
    stream_.run(state_, inputs, rows, outputs);
    std::copy_n(inputs + (rows - 1) * inputs_.size(), inputs_.size(), inputs_.begin());
    ticks_ += rows;
}

Rational DenseEngine::value(std::size_t neuron) const {
    const Bits fraction = plan_->neurons.at(neuron).fraction_bits;
    return scaled(state_.code(neuron), -fraction);
}

std::unique_ptr<DenseEngine> make_dense_engine(const Plan& plan) {
    // The path in machine words takes only first-order nets.
    const bool has_rival = plan.net.is_first_order();
    const std::size_t weights = weights_in(plan.net);
    if (has_rival && plan.net.inputs.empty() && weights < 2 * vector_gain * plan.neurons.size())
        return nullptr;
    const std::size_t most_work =
        (has_rival ? 1 : vector_gain) * vector_gain * weights + block_gain;
    const auto net = DenseNet::make(plan, supported_kernels().front(), most_work);
    if (!net || (has_rival && doubtful_share(net->rows) > max_doubt)) return nullptr;
    return std::make_unique<DenseEngine>(net);
}

}  // namespace satlin::host
