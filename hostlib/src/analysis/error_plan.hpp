#pragma once

#include <span>

#include "satlin/precision/plan.hpp"

namespace satlin {

/// The most fraction bits that a neuron of a bounded-error plan may have.
inline constexpr Bits max_error_plan_bits = 512;

/// Widths and dyadic weights with which every output stays within `budget.error` of `net`'s, at
/// every tick of the horizon and for every input sequence in range, and with which the net halts
/// at the same tick. `net` may have any rational weights. A net with no outputs is bounded on
/// every neuron. Throws UnmetError, naming a horizon that can be met, if no widths are proved.
/// docs/error-bounds.md has the methods.
Plan make_error_plan(Net net, const Budget& budget);

/// By output: the most that it moves if every sample, which may be anywhere in its input's range,
/// moves by up to that input's `moves`. Infinite where no bound is proved.
std::vector<double> sample_errors(const Net& net, const Budget& budget,
                                  const std::vector<double>& moves);

}  // namespace satlin
