#include "backend/host/dense/dense_engine.hpp"

#include <algorithm>

namespace satlin::host {
namespace {

/// With fewer weights for each neuron, a net gains only where rows of inputs come in blocks.
constexpr std::size_t dense_fan_in = 16;
/// Up to this many such neurons, a lone tick is quicker in machine words.
constexpr std::size_t most_neurons_in_words = 256;
/// How many times more weights writing out the lets may give.
constexpr std::size_t max_let_growth = 4;
/// If more codes are in doubt, the doubles are wasted work.
constexpr double max_doubt = 0.25;

std::size_t weights_in(const Net& net) {
    std::size_t count = 0;
    for (const Let& let : net.lets) count += let.form.terms.size();
    for (const Neuron& neuron : net.neurons) count += neuron.form.terms.size();
    return count;
}

/// The most weights that the neurons can have with their lets written out.
std::size_t written_out_weights(const Net& net) {
    std::vector<std::size_t> let_lengths;
    const auto length = [&](const Form& form) {
        std::size_t terms = 0;
        for (const Term& term : form.terms)
            terms += term.source.kind == Signal::Kind::let ? let_lengths[term.source.index] : 1;
        return std::min(terms, net.inputs.size() + net.neurons.size());
    };
    for (const Let& let : net.lets) let_lengths.push_back(length(let.form));
    std::size_t weights = 0;
    for (const Neuron& neuron : net.neurons) weights += length(neuron.form);
    return weights;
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
    for (; count > 0; --count, ++ticks_) state_.tick(held_.data(), 0, whole_state);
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

State DenseEngine::state() const {
    State values(plan_->neurons.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(i);
    return values;
}

bool gains_only_in_blocks(const Net& net) {
    return net.neurons.size() <= most_neurons_in_words &&
           weights_in(net) < dense_fan_in * net.neurons.size();
}

std::unique_ptr<DenseEngine> make_dense_engine(const Plan& plan) {
    const std::size_t weights = weights_in(plan.net);
    if (plan.net.inputs.empty() && weights < dense_fan_in * plan.neurons.size()) return nullptr;
    if (written_out_weights(plan.net) > max_let_growth * weights) return nullptr;
    const std::shared_ptr<const DenseNet> net = DenseNet::make(plan);
    if (!net || net->rows.doubt > max_doubt) return nullptr;
    return std::make_unique<DenseEngine>(net);
}

}  // namespace satlin::host
