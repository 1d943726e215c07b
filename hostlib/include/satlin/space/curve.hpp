#pragma once

#include "satlin/space/decider.hpp"

namespace satlin {

inline constexpr std::size_t max_curve_length = std::size_t{1} << 20;
inline constexpr std::size_t max_curve_words = std::size_t{1} << 16;

struct CurveOptions {
    /// How many words to draw for a length that has too many for all to be tried.
    std::size_t words = 24;
    std::uint64_t seed = 1;
    /// Words that are tried besides the sample, each at its own length.
    std::vector<Word> given;
    /// A word that the exact net has not answered by then is left out. The default for length n
    /// is 20,000 + 32 n^2.
    std::optional<std::uint64_t> ticks;
};

/// The precision of a net on the words of one length. A width counts a neuron's fraction bits.
struct CurvePoint {
    std::size_t length = 0;
    /// Whether every word was tried, and not a sample.
    bool all_words = false;
    /// The words that the exact net answered. The figures below are for those, and mean nothing
    /// if there are none.
    std::size_t words = 0;
    std::size_t accepted = 0;
    std::size_t unanswered = 0;
    /// The ticks of the longest run.
    std::uint64_t ticks = 0;

    /// Truncated to this many bits or more, the net gives every word the exact net's answer, in
    /// at most twice the ticks. Without `exact_bits`, "or more" is tested only to `widest_tried`.
    Bits bits = 0;
    Bits widest_tried = 0;
    /// A word that goes wrong with a bit less. Empty if `bits` is 0.
    Word witness;
    /// The fewest that happen to work. Truncation is not monotone, so it may be below `bits`.
    Bits least_bits = 0;
    /// The most that any neuron ever has. None for a net that is not first-order and dyadic.
    std::optional<Bits> exact_bits;

    /// The least Budget::cells with which no word is out of space, unless nothing grows.
    std::optional<std::uint64_t> cells;
    /// The most that the Plan for those cells gives a neuron. On any input they are proved exact
    /// until the net reports that it is out of space.
    std::optional<Bits> proved_bits;
};

/// Measures each length by running the net, truncated to every width below the exact one in turn.
/// Throws InputError for a length of 0, and LimitError past the limits above.
std::vector<CurvePoint> precision_curve(const Decider& decider,
                                        const std::vector<std::size_t>& lengths,
                                        const CurveOptions& options = {});

/// 1, 2, 4 and so on, and `longest` itself.
std::vector<std::size_t> doubling_lengths(std::size_t longest);

}  // namespace satlin
