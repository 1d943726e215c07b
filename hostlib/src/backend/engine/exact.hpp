#pragma once

#include "satlin/engine/engine.hpp"

namespace satlin {

/// The reference stepper as an Engine. It runs any net, and is never out of space.
class ExactEngine final : public Engine {
public:
    /// With `bits`, every neuron is truncated to that many fraction bits after its exact sum.
    explicit ExactEngine(Net net, std::optional<Bits> bits = std::nullopt);

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override;
    std::uint64_t ticks() const override { return ticks_; }
    State state() const override { return state_; }
    Rational value(std::size_t neuron) const override { return state_.at(neuron); }

private:
    void keep(State state);

    Net net_;
    std::optional<Bits> bits_;
    State state_;
    std::vector<Rational> inputs_;
    std::uint64_t ticks_ = 0;
    bool has_faulted_ = false;
};

}  // namespace satlin
