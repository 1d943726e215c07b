#pragma once

#include "satlin/real/real_net.hpp"

namespace satlin {

/// With no horizon, a net that has a halt neuron and no inputs is followed for this many ticks.
inline constexpr std::uint64_t max_followed_ticks = 200'000;

/// How close a truncated net must stay to the real one.
struct Tolerance {
    /// The most error allowed on each watched neuron, at every tick.
    Rational error = scaled(1, -16);
    /// The neurons that the error is about. The default is the outputs, or every neuron if there
    /// are none. The halt neuron is always watched.
    std::vector<std::size_t> watched;
    /// In place of the fewest digits that keep the error: read this many of each weight, and take
    /// the error that follows.
    std::optional<std::size_t> digits;
};

/// The runs that a truncation is for: those on every signal in the range.
struct Horizon {
    /// The default is for ever, or until the net halts.
    std::optional<std::uint64_t> ticks;
    Range input_range;
};

/// A rational net, and what is proved about how it differs from the real one.
struct Truncation {
    Net net;
    DigitCounts digits;
    /// No watched neuron is further than this from the real net's.
    Rational error;
    /// The bound holds for this many ticks, or for ever if there is no count.
    std::optional<std::uint64_t> ticks;
};

/// Reads as few digits as it can show to be enough. Throws InputError for a stream that ends too
/// soon, UnmetError if no bound holds for ever or no rule applies, and LimitError past
/// `max_stream_bits`.
Truncation truncate(const RealNet& net, const Horizon& horizon, const Tolerance& tolerance = {});

/// The truncation lemma in closed form. If a tick multiplies the neurons' error by at most W, and
/// the unread digits move a sum by at most e, then after T ticks no neuron is off by more than
/// e(1 + W + ... + W^(T-1)). That holds between any two nets whose weights begin with these digits.
/// The result is at most 1, and is 1 if the net has an AND or a denominator that may be zero.
Rational lemma_bound(const RealNet& net, const DigitCounts& digits, const Horizon& horizon);

}  // namespace satlin
