#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// Holds the result of an operation other than a sum, also if a quotient is cut short. The right
/// operand is a multiple of 2^-right_places.
Range range_of(Operation operation, const Range& left, const Range& right, Bits right_places);

/// Whether a tick can be refused for a zero denominator.
bool has_quotient(const Datapath& datapath);

}  // namespace satlin
