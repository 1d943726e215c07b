#pragma once

#include "satlin/engine/engine.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

class HostEngine;

namespace host {
class DenseEngine;
DenseEngine* dense_engine_of(HostEngine& host);
}  // namespace host

/// Runs a net on this computer by the quickest path that gives its plan's values. It starts at
/// once, and switches to native code when a run has gone on long enough to repay it.
class HostEngine final : public Engine {
public:
    enum class Path : std::uint8_t {
        graph,    ///< Follows the plan's TickGraph: a tick costs the same at any depth of stack.
        dense,    ///< Layers in vectors, for nets that neither halt nor run out of space.
        words,    ///< Sums in machine words.
        wide,     ///< Likewise, with big numbers for the low bits of neurons that are not clamped.
        dyadic,   ///< For higher-order nets and long weights: a value takes the bits it spans.
        rational  ///< A reference stepper, for weights that are not dyadic and the widest curves.
    };

    /// Unless the budget gives cells, storage grows as needed, up to `max_cells`. A net that is not
    /// exact in binary runs in rationals unless the budget allows an error. With no cells given,
    /// the stacks of a net with no claims are guessed, and used if proved; `plan` does not show
    /// them.
    explicit HostEngine(Net net, Budget budget = {});
    explicit HostEngine(Plan plan);

    Path path() const { return path_; }
    /// Null if the net is not exact in binary and no error was allowed.
    const std::shared_ptr<const Plan>& plan() const { return plan_; }

    /// Takes up to `count` ticks, and none once `neuron` is 1. Only the graph path can watch for
    /// that quicker than a caller could, so the others take no ticks.
    void skip_while_low(std::size_t neuron, std::uint64_t count);

    /// Goes on from `state`, which `reset` then returns to, with the tick count at 0. Widths depend
    /// on where a net starts, so this plans afresh. It needs an engine that was made from a net.
    void set_state(const State& state);

    void reset() override;
    void set_inputs(std::span<const Rational> inputs) override;
    Status run(std::uint64_t count) override;
    Status status() const override {
        return is_past_horizon_ ? Status::past_horizon : engine_->status();
    }
    std::uint64_t ticks() const override { return engine_->ticks(); }
    State state() const override { return engine_->state(); }
    Rational value(std::size_t neuron) const override { return engine_->value(neuron); }

private:
    friend host::DenseEngine* host::dense_engine_of(HostEngine&);

    std::optional<Budget> budget_;
    /// Only where the plan does not hold the source net.
    std::optional<Net> source_;
    std::shared_ptr<const Plan> plan_;
    Path path_ = Path::rational;
    std::unique_ptr<Engine> engine_;
    std::vector<Rational> inputs_;
    bool is_past_horizon_ = false;
};

/// "graph", "dense", "words", "wide", "dyadic" or "rational".
std::string_view to_string(HostEngine::Path path);

}  // namespace satlin
