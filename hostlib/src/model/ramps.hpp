#pragma once

#include "satlin/model/translate.hpp"

namespace satlin::models {

inline constexpr std::size_t max_ramps = 32;
/// Ramps multiply the weights between two layers by the square of their number.
inline constexpr double max_ramp_terms = 1 << 17;

/// Stands in for tanh(s): the sum of weight * clamp(s, -reach, reach).
struct Curve {
    struct Ramp {
        Rational reach;
        Rational weight;
    };

    std::vector<Ramp> ramps;
    /// Bounds the distance from tanh on the whole line.
    double error = 0;

    Rational at(const Rational& sum) const;
};

bool has_tanh(const Model& model);

/// Ever finer curves, as far as the limits above allow for this model. There is at least one.
std::vector<Curve> curves_for(const Model& model);

/// The model with a unit for each ramp in place of each tanh.
Model with_ramps(const Model& model, const Curve& curve);

/// The coarsest curve that is proved to move no output by more than half of `error`, or else the
/// finest, with its bound. Throws UnmetError if that leaves next to nothing for rounding.
std::pair<Curve, Rational> proved_curve(const Model& model, std::optional<std::uint64_t> steps,
                                        const Rational& error);

}  // namespace satlin::models
