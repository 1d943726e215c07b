#pragma once

#include <random>

#include "satlin/precision/worst_input.hpp"

namespace satlin::testing {

/// A random net and budget, and what became of them.
struct ErrorTrial {
    Net source;
    Budget budget;
    /// None if the bound cannot be met.
    std::optional<Plan> plan;
    /// The worst that a random signal and a short search found.
    MeasuredError found;
    /// What the plan promises and a run did not keep; empty if nothing.
    std::string fault;
};

/// Nets are saturating, linear or both, dyadic or not; horizons are short, long or for ever.
ErrorTrial run_error_trial(std::uint64_t seed);

/// Every neuron reads every other and four 8-bit inputs, with weights on a grid of 1/1000 that are
/// uniform within `spread` of 0. The first four neurons are outputs.
Net dense_net(std::mt19937_64& random, std::size_t neurons, const Rational& spread);

}  // namespace satlin::testing
