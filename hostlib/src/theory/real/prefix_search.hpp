#pragma once

#include "satlin/real/truncation.hpp"

namespace satlin {

/// Finds how many digits are enough. Every weight is read to about the same number of bits, or to
/// the end of its stream.
class PrefixSearch {
public:
    /// Says whether these digits are enough. The last call that returns true is always for the
    /// counts that the search ends with, so a trial may keep what it found.
    using Trial = std::function<bool(const DigitCounts&)>;

    explicit PrefixSearch(const RealNet& net) : net_(net) {}

    DigitCounts digits() const { return counts(bits_, false); }

    /// Goes from `digits`, which are too few, to some that are enough, in strides that double until
    /// `tighten`. Throws InputError, which says that `user` needs more, if a stream is too short.
    void lengthen(const Trial& trial, const std::string& user);
    /// Takes back what the last stride overshot. `error` is what the present digits give. It halves
    /// with each bit, so its distance from `allowed` tells where to look first.
    void tighten(const Trial& trial, const Rational& error, const Rational& allowed);

private:
    DigitCounts counts(Bits bits, bool padded) const;
    /// The fewest bits above `too_few` that pass, given that `enough` do. The first trials are
    /// next to `guess`, unless it is 0.
    Bits bisect(Bits too_few, Bits enough, bool padded, const Trial& trial, Bits guess = 0) const;

    const RealNet& net_;
    Bits bits_ = 0;
    /// Equal to `bits_` if nothing is to be taken back.
    Bits too_few_ = 0;
    Bits stride_ = 1;
};

/// The counts that `tolerance.digits` asks for. Throws InputError if a stream is too short.
DigitCounts fixed_digits(const RealNet& net, std::size_t digits);

}  // namespace satlin
