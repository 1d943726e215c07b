#pragma once

#include <vector>

#include "verifier/methods.hpp"

namespace satlin::certificates {

/// Tunes the multipliers of the verifier's ellipsoids in doubles, until each sum of a graph of
/// sectors is within its goal or the work is spent. A goal of 0 is none. Each returns the best step
/// of a witness that it found, or null.
verifier::Json tuned_ellipsoids(const verifier::Graph& sectors, std::uint64_t ticks,
                                const std::vector<double>& goals, double work);
verifier::Json tuned_lyapunov(const verifier::Graph& sectors, verifier::Horizon ticks,
                              const std::vector<double>& goals, double work);

/// The multiplications in tuning one tick once.
double tuning_work(const verifier::Graph& sectors);

}  // namespace satlin::certificates
