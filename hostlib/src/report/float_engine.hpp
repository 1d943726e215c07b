#pragma once

#include "analysis/float_graph.hpp"
#include "satlin/engine/engine.hpp"

namespace satlin::page {

/// Runs a net in doubles, for measurements that need no exact reference.
class FloatEngine final : public Engine {
public:
    /// A slot's value becomes a multiple of `step`: the one at or below `value + lift * step`.
    struct Rounding {
        double step = 0;
        double lift = 0;
    };

    /// `rounding` is by slot, or empty.
    explicit FloatEngine(error_bounds::FloatGraph graph, std::vector<Rounding> rounding = {});

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override { return Status::running; }
    std::uint64_t ticks() const override { return ticks_; }
    State state() const override;
    Rational value(std::size_t neuron) const override;

private:
    error_bounds::FloatGraph graph_;
    std::vector<Rounding> rounding_;
    error_bounds::Numbers values_;
    std::uint64_t ticks_ = 0;
};

}  // namespace satlin::page
