#include "backend/engine/datapath.hpp"

#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

DatapathEngine::DatapathEngine(Datapath datapath)
    : datapath_(std::move(datapath)), state_(reset_state(datapath_)) {
    for (const Input& input : datapath_.net().inputs) {
        inputs_.emplace_back(input_grid(input, datapath_.plan->input_range).first);
    }
}

void DatapathEngine::reset() {
    state_ = reset_state(datapath_);
    ticks_ = 0;
    refusal_.reset();
}

void DatapathEngine::set_inputs(std::span<const Rational> inputs) {
    inputs_ = input_codes(datapath_, inputs);
}

Status DatapathEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) {
        if (datapath_.plan->horizon() == ticks_) return refusal_.emplace(Status::past_horizon);
        try {
            if (!step(datapath_, state_, inputs_)) refusal_ = Status::out_of_space;
        } catch (const FaultError&) {
            refusal_ = Status::zero_denominator;
        }
        if (!refusal_) ++ticks_;
    }
    return status();
}

Status DatapathEngine::status() const {
    if (refusal_) return *refusal_;
    const std::optional<std::size_t>& halt = datapath_.net().halt;
    const bool halted =
        halt && state_.registers[*halt] >> datapath_.registers[*halt].format.fraction != 0;
    return halted ? Status::halted : Status::running;
}

}  // namespace satlin
