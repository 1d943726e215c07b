#pragma once

#include "analysis/error/system.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::error_bounds {

/// A source net and its plan in doubles: quick enough to search with, and never trusted.
/// A state holds every signal by Net::slot. The nets have the same slots.
class Twins {
public:
    struct State {
        Numbers source;
        Numbers rounded;
    };

    Twins(const Net& source, const Plan& plan);

    const State& start() const { return start_; }
    /// The multiplications in one tick, and their like.
    double work() const { return work_; }

    /// Takes a tick from `now`, whose inputs are set; fills in its lets.
    void advance(State& now, State& next) const;
    bool is_halted(const State& state) const { return halt_ && state.source[*halt_] == 1; }

    /// From how an error depends on the signals after a tick to how it depends on those before.
    /// Returns how much the rounding in that tick can add to it.
    double pull_back(const State& after, const Numbers& later, Numbers& earlier) const;

    /// For how many ticks, up to `most`, the neurons in `slots` would remember a change if nothing
    /// clamped.
    std::size_t memory(const std::vector<std::size_t>& slots, std::size_t most) const;

private:
    void pull_back_lets(Numbers& weights) const;

    std::size_t first_neuron_;
    std::size_t first_let_;
    std::optional<std::size_t> halt_;
    /// From the first neuron's slot on.
    std::vector<Row> source_;
    std::vector<Row> rounded_;
    /// By neuron: 2^fraction_bits.
    Numbers steps_;
    /// Their reciprocals.
    Numbers places_;
    State start_;
    double work_ = 16;
};

}  // namespace satlin::error_bounds
