#pragma once

#include "precision/error/system.hpp"

namespace satlin::error_bounds {

/// The multiple of 2^-places that is nearest to `value`.
Rational nearest(const Rational& value, Bits places);

/// For each neuron, whether its weights and those of the lets that it reads are short dyadics,
/// which `round_weights` leaves alone.
std::vector<bool> has_short_weights(const Net& net);

/// Makes every weight and bias dyadic, so that no neuron's sum moves by more than its allowance,
/// whatever the neurons hold and with the inputs in range. Returns how far each sum can move.
Numbers round_weights(Net& net, const Numbers& allowances, const Range& input_range);

/// How many binary places each neuron's sum has, if the neurons have `bits`. `net` is dyadic.
std::vector<Bits> places_of_sums(const Net& net, const std::vector<Bits>& bits);

}  // namespace satlin::error_bounds
