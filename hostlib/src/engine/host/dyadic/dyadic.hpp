#pragma once

#include <span>

#include "satlin/support/numbers.hpp"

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
    void set(Word value, Bits exponent) {
        small_ = value;
        exponent_ = length_ = 0;
        if (value == 0) return;
        const auto low = static_cast<std::uint64_t>(value);
        const int zeros = low != 0 ? __builtin_ctzll(low)
                                   : 64 + __builtin_ctzll(static_cast<std::uint64_t>(value >> 64));
        small_ >>= zeros;
        exponent_ = exponent + zeros;
        const Word magnitude = small_ < 0 ? -small_ : small_;
        const auto high = static_cast<std::uint64_t>(magnitude >> 64);
        length_ = high != 0 ? 128 - __builtin_clzll(high)
                            : 64 - __builtin_clzll(static_cast<std::uint64_t>(magnitude));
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

    /// A sum of products of this many bits has room for its sign.
    static constexpr Bits word_bits = 126;

    bool is_wide() const { return length_ > word_bits; }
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

}  // namespace satlin::host
