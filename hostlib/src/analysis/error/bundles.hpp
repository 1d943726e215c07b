#pragma once

#include "analysis/error/widths.hpp"

namespace satlin::error_bounds {

/// Ramps that make up one rising curve. Each is sat(c * `source` + b) with c > 0, and is read only
/// by the let `total`, with a positive weight. Their errors reach that let as the error of one
/// neuron with a slope in [0, 1], and their noise is added after that slope.
struct Bundle {
    struct Ramp {
        std::size_t neuron;
        Rational steepness;
        Rational height;
    };

    Signal source;
    std::size_t total = 0;
    std::vector<Ramp> ramps;
};

std::vector<Bundle> find_bundles(const Net& net);
/// None if they have so few ramps that each can be analysed by itself, which may prove more.
std::vector<Bundle> large_bundles(const Net& net);

/// The best of all methods on the system with each bundle as one neuron. The bound also holds if
/// a ramp's noise is added to its value, after its clamp.
Gain bundled_gain(const ErrorSystem& system, const std::vector<Bundle>& bundles, Effort effort);

}  // namespace satlin::error_bounds
