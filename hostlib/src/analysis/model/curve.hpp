#pragma once

#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin::models {

/// Stands in for tanh(s): -1 + 2 * the sum of height * sat(steepness * s + 1/2). The heights are
/// positive and add up to 1, and all of its numbers are short dyadics.
struct Curve {
    struct Ramp {
        double steepness;
        double height;
    };

    /// Widest first.
    std::vector<Ramp> ramps{{0.5, 1}};
    /// Bounds the distance from tanh on the whole line.
    double error = 0.25;

    double at(double sum) const;
};

inline constexpr std::size_t max_ramps = 256;
/// In all the units of a model.
inline constexpr std::size_t max_model_ramps = 1 << 14;

/// Ever finer curves, as far as the limits above allow for this many units. There is at least one.
std::vector<Curve> curves_for(std::size_t units);

}  // namespace satlin::models
