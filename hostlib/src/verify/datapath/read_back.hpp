#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/support/error.hpp"

namespace satlin::checking {

/// Ends a proof, and says which step failed. That does not refute the claim.
class Gap : public Error {
public:
    using Error::Error;
};

/// Throws Gap unless the Datapath has the shape that its header promises and `net` needs.
void check_shape(const Net& net, const Datapath& datapath);

/// The net whose weights are a Datapath's multipliers and shifts, and whose initial state is its
/// reset state. The names are its plan's.
Net read_back(const Datapath& datapath);

/// Whether every neuron and let has the same linear form in both.
bool have_same_forms(const Net& left, const Net& right);

/// A format holds the numbers below 2 to this power, and if signed down to the negative of that.
inline Bits top_exponent(const Format& format) {
    return format.width - format.fraction - (format.is_signed ? 1 : 0);
}

bool fits(const Format& format, const Rational& value);

}  // namespace satlin::checking
