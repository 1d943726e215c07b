#pragma once

#include "analysis/interval_union.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// The count of fraction bits for a value that has no finite binary expansion, and that for zero.
inline constexpr Bits endless = Bits{1} << 60;
inline constexpr Bits no_places = -endless;

Bits places_of(const Rational& value);
Bits places_of_product(Bits a, Bits b);

/// The values in `parts` that are multiples of 2^-places.
struct ValueSet {
    IntervalUnion parts;
    Bits places = no_places;

    bool operator==(const ValueSet&) const = default;

    /// Lets the parts and the places sharpen each other. The parts lie in [0, 1].
    void reduce();

    double greatest_magnitude() const;
    /// Leaves out the value zero, but is 0 if others come arbitrarily near it.
    double least_magnitude() const;
    bool may_be_zero() const;
    /// Whether every value is zero, or plus or minus a power of two.
    bool has_only_single_bits() const;
};

/// Holds every result of an operation other than a sum. The parts are not tidied.
ValueSet combined(Operation operation, const ValueSet& left, const ValueSet& right);
ValueSet squared(const ValueSet& set);

/// Every signal's values over all time, by Net::slot.
std::vector<ValueSet> signal_sets(const Net& net, const Range& input_range);

}  // namespace satlin
