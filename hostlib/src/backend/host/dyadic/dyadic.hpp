#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "satlin/net/net.hpp"

namespace satlin::host {

__extension__ using Word = __int128;

/// An odd number or zero, times a power of two. It takes only the room that its bits span, so the
/// cost of an operation follows the values at hand and not the widths that they could reach.
/// Each operation throws LimitError in place of making a value past the limits. `held` counts the
/// bits of big numbers' storage. A result may not be one of its operands.
class Dyadic {
public:
    struct Term;

    Dyadic() = default;
    explicit Dyadic(const Rational& dyadic) { set(dyadic); }
    Rational rational() const;

    bool is_zero() const { return length_ == 0; }
    Bits places() const { return -exponent_; }

    void set(const Rational& dyadic);
    void set(std::int64_t value, Bits exponent) {
        const int zeros = std::countr_zero(static_cast<std::uint64_t>(value)) % 64;
        const std::int64_t odd = value >> zeros;
        small_ = odd;
        exponent_ = value == 0 ? 0 : exponent + zeros;
        length_ = static_cast<Bits>(std::bit_width(static_cast<std::uint64_t>(std::abs(odd))));
    }

    void set_sum(std::span<const Term> terms, Bits& held);
    void set_product(const Dyadic& left, const Dyadic& right, Bits& held);
    void set_and(const Dyadic& left, const Dyadic& right, Bits& held);
    /// False if the quotient is not exact in binary. The denominator is not zero.
    bool set_exact_quotient(const Dyadic& numerator, const Dyadic& denominator, Bits& held);
    /// Rounded towards zero.
    void set_quotient(const Dyadic& numerator, const Dyadic& denominator, Bits places, Bits& held);

    void saturate() {
        if (is_wide() ? sgn(wide_) < 0 : small_ < 0) set(0, 0);
        if (exponent_ + length_ > 0) set(1, 0);
    }
    /// Of a value that is not negative and has more places.
    void round_down(Bits places);

private:
    class View;

    /// Numbers of this many bits leave room for a sign in one machine word, and in two.
    static constexpr Bits half_word_bits = 62;
    static constexpr Bits word_bits = 126;

    bool is_wide() const { return length_ > word_bits; }
    std::int64_t low_half() const { return static_cast<std::int64_t>(small_); }
    void set_word(Word value, Bits exponent);
    void set_long_sum(std::span<const Term> terms, Bits lowest, Bits length, Bits& held);
    void set_long_product(const Dyadic& left, const Dyadic& right, Bits& held);
    void set_wide_sum(std::span<const Term> terms, Bits lowest);
    /// Call before `wide_` is given a number of this many bits.
    void make_room(Bits length, Bits& held);
    /// Takes `wide_` times 2^exponent.
    void take_wide(Bits exponent);

    Word small_ = 0;
    Bits exponent_ = 0;
    /// Of the odd number's magnitude.
    Bits length_ = 0;
    Integer wide_;
    /// What `held` counts for `wide_`.
    Bits room_ = 0;
};

struct Dyadic::Term {
    const Dyadic* value;
    /// Not zero.
    Dyadic weight;
};

inline void Dyadic::set_sum(std::span<const Term> terms, Bits& held) {
    Bits lowest = std::numeric_limits<Bits>::max();
    Bits top = std::numeric_limits<Bits>::min();
    for (const auto& [value, weight] : terms) {
        if (value->is_zero()) continue;
        const Bits exponent = value->exponent_ + weight.exponent_;
        lowest = std::min(lowest, exponent);
        top = std::max(top, exponent + value->length_ + weight.length_);
    }
    if (top < lowest) return set(0, 0);
    const Bits length = top - lowest + static_cast<Bits>(std::bit_width(terms.size() - 1));
    if (length > half_word_bits) return set_long_sum(terms, lowest, length, held);
    std::int64_t total = 0;
    for (const auto& [value, weight] : terms) {
        // Any shift will do for a zero.
        const Bits shift = (value->exponent_ + weight.exponent_ - lowest) & 63;
        total += (value->low_half() * weight.low_half()) << shift;
    }
    set(total, lowest);
}

inline void Dyadic::set_product(const Dyadic& left, const Dyadic& right, Bits& held) {
    const Bits exponent = left.exponent_ + right.exponent_;
    if (left.length_ + right.length_ > half_word_bits || std::abs(exponent) > max_value_bits) {
        return set_long_product(left, right, held);
    }
    set(left.low_half() * right.low_half(), exponent);
}

}  // namespace satlin::host
