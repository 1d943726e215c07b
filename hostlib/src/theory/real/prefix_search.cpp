#include "theory/real/prefix_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "satlin/support/error.hpp"

namespace satlin {

DigitCounts PrefixSearch::counts(Bits bits, bool padded) const {
    DigitCounts digits;
    for (const RealWeight& weight : net_.weights()) {
        const auto count = static_cast<std::size_t>(
            std::ceil(static_cast<double>(bits) / std::log2(weight.code.base)));
        digits.push_back(padded ? count : weight.stream.available(count));
    }
    return digits;
}

Bits PrefixSearch::bisect(Bits too_few, Bits enough, bool padded, const Trial& trial,
                          Bits guess) const {
    for (int guesses = guess > 0 ? 4 : 0; enough - too_few > 1; --guesses) {
        const Bits middle =
            guesses > 0 ? std::clamp(guess, too_few + 1, enough - 1) : (too_few + enough) / 2;
        const DigitCounts digits = counts(middle, padded);
        (digits == counts(enough, padded) || trial(digits) ? enough : too_few) = middle;
    }
    return enough;
}

void PrefixSearch::lengthen(const Trial& trial, const std::string& user) {
    while (bits_ < max_stream_bits) {
        const DigitCounts before = digits();
        too_few_ = bits_;
        bits_ = std::min(bits_ + stride_, max_stream_bits);
        stride_ = std::min(2 * stride_, max_stream_bits);
        if (digits() != before && trial(digits())) return;
        if (digits() == counts(bits_, true) || !trial(counts(bits_, true))) continue;

        // Digits that a stream lacks would do. More of the other weights may do as well.
        const Bits further = std::min(2 * bits_ + 64, max_stream_bits);
        if (counts(further, false) != digits() && trial(counts(further, false))) {
            too_few_ = std::exchange(bits_, further);
            return;
        }
        const DigitCounts needed = counts(bisect(0, bits_, true, trial), true);
        for (std::size_t i = 0; i < needed.size(); ++i) {
            const RealWeight& weight = net_.weights()[i];
            weight.stream.require(needed[i], fmt::format("for {}, '{}'", user, weight.name));
        }
    }
    throw LimitError("for {}, {} bits of each real weight are too few, and no more can be read",
                     user, max_stream_bits);
}

void PrefixSearch::tighten(const Trial& trial, const Rational& error, const Rational& allowed) {
    if (too_few_ < bits_) {
        const Bits guess = error > 0 ? bits_ + 1 - bit_length(floor(allowed / error)) : 0;
        too_few_ = bits_ = bisect(too_few_, bits_, false, trial, guess);
    }
    stride_ = 1;
}

DigitCounts fixed_digits(const RealNet& net, std::size_t digits) {
    // Truncating checks the stream's length and the limit on bits.
    for (const RealWeight& weight : net.weights()) weight.truncated(digits);
    DigitCounts counts(net.weights().size(), digits);
    return counts;
}

}  // namespace satlin
