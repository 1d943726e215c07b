#pragma once

#include "analysis/float_graph.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/precision/worst_input.hpp"

namespace satlin::error_bounds {

/// A source net and its Datapath side by side, both in doubles. They are quick enough to search
/// with, and no proof rests on them. A state holds every slot of their FloatGraphs.
class Twins {
public:
    struct State {
        Numbers source;
        Numbers rounded;
        /// The source's sums, before their clamps and curves.
        Numbers sums;
    };

    Twins(FloatGraph source, const Datapath& datapath);

    const State& start() const { return start_; }
    /// The cost of one tick, in multiplications.
    double work() const { return 2 * source_.work; }

    /// Takes a tick from `now`, whose inputs are set, and fills in its nodes.
    void advance(State& now, State& next) const;
    bool is_halted(const State& state) const { return halt_ && state.source[*halt_] == 1; }

    /// Backpropagates an error's gradient through the tick from `now`, from `later` to `earlier`.
    /// Returns how much the rounding in that tick can add to the error.
    double pull_back(const State& now, const Numbers& later, Numbers& earlier) const;

    /// For how many ticks, up to `most`, the neurons in `slots` would remember a change if nothing
    /// clamped.
    std::size_t memory(const std::vector<std::size_t>& slots, std::size_t most) const;

private:
    void seed(const Numbers& later, Numbers& earlier) const;

    FloatGraph source_;
    FloatGraph rounded_;
    std::optional<std::size_t> halt_;
    /// By slot: 2^fraction_bits if it is rounded, and else 0.
    Numbers steps_;
    std::vector<std::shared_ptr<const CurveTable>> tables_;
    State start_;
};

/// Input sequences of this length on which the twins seem furthest apart, the worst first. The
/// targets are places in Net::outputs.
std::vector<InputSequence> bad_inputs(const Twins& twins, const Plan& plan,
                                      const std::vector<std::size_t>& targets, std::size_t length,
                                      const SearchOptions& options);

}  // namespace satlin::error_bounds
