#pragma once

// What the proofs need to know of Tanh and Sigmoid, for which a net has sums of ramps.

#include "analysis/model/pipeline.hpp"

namespace satlin::models {

std::size_t tanh_units(const Pipeline& pipeline);

/// As `proved_sums`, whatever curve within [-1, 1] stands for tanh.
Sums proved_sums_with_any_curve(const Pipeline& pipeline, std::optional<std::uint64_t> steps);

/// The coarsest curve that is proved to move no output by more than three quarters of `error`, or
/// else the finest, with its bound. Throws UnmetError if that leaves next to nothing for rounding.
std::pair<Curve, Rational> proved_curve(const Pipeline& pipeline,
                                        const std::vector<Scaling>& scalings,
                                        std::optional<std::uint64_t> steps, const Rational& error);

}  // namespace satlin::models
