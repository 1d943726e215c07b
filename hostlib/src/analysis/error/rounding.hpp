#pragma once

#include "analysis/error/system.hpp"

namespace satlin::error_bounds {

/// The multiple of 2^-places that is nearest to `value`.
Rational nearest(const Rational& value, Bits places);

/// Whether the weight is a dyadic of few places.
bool is_short(const Rational& weight);

/// For each neuron, whether its weights and those of the lets that it reads are short dyadics,
/// which `round_weights` leaves alone.
std::vector<bool> has_short_weights(const Net& net);

/// Makes every weight and bias dyadic, so that no neuron's sum moves by more than its allowance,
/// whatever the neurons hold and with the inputs in range. Returns how far each sum can move.
Numbers round_weights(Net& net, const Numbers& allowances, const Range& input_range);

/// Puts each form's weights on a grid of `places`, or on a coarser one if that is what it takes
/// to keep them within `width` bits, sign included. Its bias keeps the sum as it is at reset, with
/// every input at `input`, to `places` + 4. Nothing is proved of the result.
void shorten_weights(Net& net, Bits places, Bits width, const Rational& input);

/// How many binary places each neuron's sum has, if the neurons have `bits`. `net` is dyadic.
std::vector<Bits> places_of_sums(const Net& net, const std::vector<Bits>& bits);

}  // namespace satlin::error_bounds
