#include "backend/host/paths.hpp"

namespace satlin::host {

PlannedEngine::PlannedEngine(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {
    for (const Input& input : plan_->net.inputs) {
        grids_.push_back(input_grid(input, plan_->input_range));
        inputs_.push_back(grids_.back().first);
    }
}

void PlannedEngine::set_inputs(std::span<const Rational> inputs) {
    check_inputs(plan_->net, plan_->input_range, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        inputs_[i] = input_code(plan_->net.inputs[i], inputs[i]);
    }
}

State PlannedEngine::state() const {
    State values(plan_->neurons.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(i);
    return values;
}

}  // namespace satlin::host
