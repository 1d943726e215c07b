#pragma once

#include "ir/input_grid.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::host {

/// What the host's paths share: the plan, the inputs and the progress of the run.
class PlannedEngine : public Engine {
public:
    explicit PlannedEngine(std::shared_ptr<const Plan> plan);

    void set_inputs(std::span<const Rational> inputs) override;
    virtual void skip_while_low(std::size_t /*neuron*/, std::uint64_t /*count*/) {}
    /// Asks `value` for each neuron.
    State state() const override;
    Rational value(std::size_t neuron) const override = 0;
    Status status() const final { return status_; }
    std::uint64_t ticks() const final { return ticks_; }

protected:
    std::shared_ptr<const Plan> plan_;
    std::vector<InputGrid> grids_;
    /// In units of each input's last place.
    std::vector<std::int64_t> inputs_;
    Status status_ = Status::running;
    std::uint64_t ticks_ = 0;
};

std::unique_ptr<Engine> make_graph_engine(const std::shared_ptr<const Plan>& plan);

struct FlatChoice {
    /// Null if the weights are too long for machine words.
    std::unique_ptr<Engine> engine;
    bool is_wide = false;
};

FlatChoice make_flat_engine(const std::shared_ptr<const Plan>& plan);

}  // namespace satlin::host
