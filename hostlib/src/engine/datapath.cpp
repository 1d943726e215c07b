#include "satlin/engine/datapath.hpp"

#include "satlin/net/input_grid.hpp"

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
    out_of_space_ = false;
}

void DatapathEngine::set_inputs(std::span<const Rational> inputs) {
    inputs_ = input_codes(datapath_, inputs);
}

Status DatapathEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) {
        out_of_space_ = !step(datapath_, state_, inputs_);
        if (!out_of_space_) ++ticks_;
    }
    return status();
}

Status DatapathEngine::status() const {
    if (out_of_space_) return Status::out_of_space;
    const std::optional<std::size_t>& halt = datapath_.net().halt;
    const bool halted =
        halt && state_.registers[*halt] >> datapath_.registers[*halt].format.fraction != 0;
    return halted ? Status::halted : Status::running;
}

}  // namespace satlin
