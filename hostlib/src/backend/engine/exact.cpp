#include "satlin/engine/exact.hpp"

#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

ExactEngine::ExactEngine(Net net, std::optional<Bits> bits)
    : net_(std::move(net)), bits_(bits), inputs_(net_.inputs.size()) {
    keep(net_.initial_state());
}

void ExactEngine::keep(State state) {
    state_ = std::move(state);
    if (!bits_) return;
    for (Rational& value : state_) value = rounded_down(value, *bits_);
}

void ExactEngine::reset() {
    keep(net_.initial_state());
    ticks_ = 0;
    has_faulted_ = false;
}

void ExactEngine::set_inputs(std::span<const Rational> inputs) {
    if (inputs.size() != inputs_.size()) {
        throw InputError("{} values were given for {} inputs", inputs.size(), inputs_.size());
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!Range{}.contains(inputs[i])) {
            throw InputError("input '{}' is outside [0, 1]", net_.inputs[i].name);
        }
    }
    inputs_.assign(inputs.begin(), inputs.end());
}

Status ExactEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) {
        try {
            keep(step(net_, state_, inputs_));
            ++ticks_;
        } catch (const FaultError&) {
            has_faulted_ = true;
        }
    }
    return status();
}

Status ExactEngine::status() const {
    if (has_faulted_) return Status::zero_denominator;
    return is_halted(net_, state_) ? Status::halted : Status::running;
}

}  // namespace satlin
