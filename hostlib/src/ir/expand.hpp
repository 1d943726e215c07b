#pragma once

#include <functional>

#include "satlin/net/net.hpp"

namespace satlin {

/// base + the sum of height * sat(steepness * s + shift).
struct RampSum {
    struct Ramp {
        Rational steepness;
        Rational shift;
        Rational height;
    };

    Rational base;
    std::vector<Ramp> ramps;
};

/// The curve, exactly. Throws LimitError if it has too many pieces for a net.
RampSum ramps_of(const Curve& curve);

/// A net of the papers that computes what a step graph does. Hold each row of inputs for
/// `ticks_per_step` ticks. The outputs of row t are there after the ticks of row t + `delay`.
struct Expansion {
    Net net;
    std::uint64_t ticks_per_step = 1;
    std::uint64_t delay = 0;
    /// By node of the graph: the neuron of a clamp, or those of a curve's ramps. A neuron that
    /// keeps a let's value may share that let's. Any other neuron of `net` delays one signal.
    std::vector<std::vector<std::size_t>> neurons;
    /// By node: its value for step t is worked out in tick t * ticks_per_step + its time.
    std::vector<std::uint64_t> times;
};

/// Gives each clamp a neuron, and each curve one for each ramp. Layers become stages of a pipeline,
/// so a step takes more than one tick only if a loop passes through several. A net with no clamps
/// or curves is its own expansion.
Expansion expand(const Net& graph, const std::function<RampSum(const Curve&)>& ramps = ramps_of);

}  // namespace satlin
