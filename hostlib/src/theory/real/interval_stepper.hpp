#pragma once

#include <span>

#include "satlin/real/truncation.hpp"

namespace satlin {

using Ranges = std::vector<Range>;

Ranges as_points(std::span<const Rational> values);

inline bool is_point(const Range& range) {
    return range.low == range.high;
}

/// Interval arithmetic on a tick. A signal's range holds its value in every net whose real weights
/// begin with the given digits, so the range's width bounds the error of truncating the weights.
/// The ends are rationals, because a long run needs far more bits than the error analysis has.
class IntervalStepper {
public:
    /// A stream that lacks digits is padded, which only serves to find how many it should have had.
    /// Unless `keeps_points`, an exact value that products have made very long becomes a range.
    IntervalStepper(const RealNet& net, const DigitCounts& digits, bool keeps_points = false);

    /// False, with `state` unchanged, if some let has no bound, as when a denominator may be zero.
    /// Throws FaultError if it is zero for certain.
    bool tick(Ranges& state, const Ranges& inputs);

    /// A bound on how far the neurons of two such nets differ after a tick from any states and
    /// inputs, if their neurons differ by at most `neuron_error`, and their real weights by at most
    /// `weight_errors`. Nothing if the net has an AND, or a denominator that may be zero.
    std::optional<Rational> error_after_tick(const Range& input_range, const Rational& neuron_error,
                                             const std::vector<Rational>& weight_errors);

private:
    const Range& read(Signal signal, const Ranges& state, const Ranges& inputs) const;
    void add_up(Range& sum, const Form& form, const Ranges& state, const Ranges& inputs) const;
    bool evaluate_lets(const Ranges& state, const Ranges& inputs);
    void shorten(Range& range) const;

    const RealNet* net_;
    bool keeps_points_;
    /// The real weights are set once.
    Ranges lets_;
    Ranges next_;
    /// The bits of the longest weight.
    Bits precision_ = 0;
};

/// The neurons that a tolerance is about. Throws InputError if its error is negative.
std::vector<std::size_t> watched_neurons(const Net& net, const Tolerance& tolerance);

}  // namespace satlin
