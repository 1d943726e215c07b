#pragma once

#include <span>

#include "satlin/net/net.hpp"

namespace satlin {

/// What is known of a signal in every net whose real weights begin with the digits read. In the
/// net whose weights are just those digits it is from `low` to `low + spread`. In any of the others
/// it is that plus something in `error`, which always holds 0.
struct Enclosure {
    Rational low;
    Rational spread;
    Range error{0, 0};

    bool has_error() const { return sgn(error.low) != 0 || sgn(error.high) != 0; }
    bool is_exact() const { return sgn(spread) == 0 && !has_error(); }
    /// How far apart two of those nets can be.
    Rational doubt() const { return error.high - error.low; }
    Range value() const { return {low, low + spread}; }
    /// In all of the nets.
    Range whole() const { return {low + error.low, low + spread + error.high}; }

    void set_exact(const Rational& exact);
    void add(const Rational& weight, const Enclosure& term);
    void saturate();
    /// Moves the ends outward to shorter numbers, if they are over `slack` bits longer than its
    /// width calls for. An exact value is kept whole.
    void shorten(Bits slack);
    /// Gives up an exact value that is over twice as long as this for a range.
    void blur(Bits places);
};

/// Nothing if no bound follows, as when a denominator may be zero. Throws FaultError if it is.
std::optional<Enclosure> enclose(Operation operation, const Enclosure& left,
                                 const Enclosure& right);

}  // namespace satlin
