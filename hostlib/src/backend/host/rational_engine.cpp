#include "backend/host/paths.hpp"
#include "satlin/net/step.hpp"

namespace satlin::host {
namespace {

class RationalEngine final : public PlannedEngine {
public:
    using PlannedEngine::PlannedEngine;

    void reset() override {
        ticks_ = 0;
        enter(plan_->net.initial_state());
    }

    Status run(std::uint64_t count) override {
        std::vector<Rational> inputs;
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            inputs.push_back(scaled(inputs_[i], -plan_->net.inputs[i].fraction_bits));
        }
        for (; count > 0 && status_ == Status::running; --count) {
            State next = step(plan_->net, state_, inputs);
            for (std::size_t i = 0; i < next.size(); ++i) {
                const NeuronPlan& neuron = plan_->neurons[i];
                if (fraction_bits(next[i]) <= neuron.fraction_bits) continue;
                if (neuron.low_bits == LowBits::checked) return status_ = Status::out_of_space;
                next[i] = rounded_down(next[i], neuron.fraction_bits);
            }
            enter(std::move(next));
            ++ticks_;
        }
        return status_;
    }

    State state() const override { return state_; }

private:
    void enter(State state) {
        state_ = std::move(state);
        status_ = is_halted(plan_->net, state_) ? Status::halted : Status::running;
    }

    State state_;
};

}  // namespace

std::unique_ptr<Engine> make_rational_engine(const std::shared_ptr<const Plan>& plan) {
    auto engine = std::make_unique<RationalEngine>(plan);
    engine->reset();
    return engine;
}

}  // namespace satlin::host
