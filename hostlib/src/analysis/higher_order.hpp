#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin {

/// The fraction bits at which a higher-order net's neurons are capped, unless cells are given.
inline constexpr Bits default_capped_bits = 256;

/// The first signal that is known not to be exact in binary: one with such a weight, or a quotient
/// that short seeded runs show to repeat.
std::optional<Signal> first_inexact(const Net& net, const Range& input_range = {});

/// The ticks in which no neuron of an exact higher-order plan can outgrow its width, by counting
/// places. A run may last longer.
std::uint64_t ticks_that_fit(const Plan& plan);

}  // namespace satlin
