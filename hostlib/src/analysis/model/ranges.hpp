#pragma once

#include "analysis/model/wiring.hpp"

namespace satlin::models {

/// By unit: where its sum stays, in the user's units. An end that lies past one of the unit's
/// limits may have been cut short, and shows only that the sum may pass that limit. Those of
/// products, and of curves other than reciprocals, mean nothing.
using Sums = std::vector<Range>;

/// By unit: where its sum stays, by interval arithmetic alone. The ends may be infinite.
std::vector<error_bounds::Span> interval_sums(const Wiring& wiring);

/// Ranges that hold for every input in range, over the wiring's horizon. Throws UnmetError if none
/// can be proved.
Sums proved_sums(const Wiring& wiring);

/// Powers of two keep a dyadic model dyadic, but waste half a bit on average. Fitted scales have 7
/// significant bits.
enum class Scales : std::uint8_t { powers_of_two, fitted };

/// Maps the sum's range into [0, 1]. A limit that the sum can pass becomes a clamp of the net. With
/// `margin`, other sides get room to spare, which lets the error analysis of a model without
/// products take the unit to be linear.
Scaling scaling_for(const Unit& unit, Range sum, Scales scales, bool margin,
                    const Rational& least_scale = 0);

/// By unit: scalings with which the net is the model, if its sums stay in these ranges.
std::vector<Scaling> scalings_for(const Wiring& wiring, const Sums& sums,
                                  Scales scales = Scales::powers_of_two);

}  // namespace satlin::models
