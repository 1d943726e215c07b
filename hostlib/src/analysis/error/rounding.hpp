#pragma once

#include "analysis/error/system.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::error_bounds {

/// The multiple of 2^-places that is nearest to `value`.
Rational nearest(const Rational& value, Bits places);

/// Whether the weight is exact in 8 fraction bits.
bool is_short(const Rational& weight);

/// By node: whether its weights and those of the sums that it reads are short dyadics, which
/// `round_weights` leaves alone.
std::vector<bool> has_short_weights(const Net& net);

/// Makes every weight and bias dyadic, so that no node's sum moves by more than its allowance,
/// with the inputs in range, clamps and curves anywhere in [0, 1], and each let with operands
/// within its magnitude. A sum whose allowance is infinite gets a share of the allowances of the
/// nodes that read it. One whose allowance is 0 must be dyadic already. Returns how far each sum
/// can move. All vectors are by node.
Numbers round_weights(Net& net, const Numbers& allowances, const Numbers& magnitudes,
                      const Range& input_range);

/// Adds half a place to the bias of each neuron and clamp that is `rounded`, by node, if its sum
/// has more places than it keeps. Truncating then rounds to nearest. Returns those that do.
std::vector<bool> round_to_nearest(Plan& plan, const std::vector<bool>& rounded);

}  // namespace satlin::error_bounds
