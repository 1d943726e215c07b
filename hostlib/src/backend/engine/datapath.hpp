#pragma once

#include "ir/datapath/step.hpp"
#include "satlin/engine/engine.hpp"

namespace satlin {

/// A Datapath's reference step as an Engine: slow, and what every back end must equal.
class DatapathEngine final : public Engine {
public:
    explicit DatapathEngine(Datapath datapath);

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override;
    std::uint64_t ticks() const override { return ticks_; }
    State state() const override { return neuron_values(datapath_, state_); }

private:
    Datapath datapath_;
    DatapathState state_;
    std::vector<Integer> inputs_;
    std::uint64_t ticks_ = 0;
    std::optional<Status> refusal_;
};

}  // namespace satlin
