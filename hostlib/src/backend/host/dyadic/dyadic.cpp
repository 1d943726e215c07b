#include "backend/host/dyadic/dyadic.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/operations.hpp"

namespace satlin::host {

static_assert(GMP_NUMB_BITS == 64);

/// The odd number as GMP reads it, with no copy.
class Dyadic::View {
public:
    explicit View(const Dyadic& value) : number_(value.wide_.get_mpz_t()) {
        if (value.is_wide()) return;
        const Word magnitude = value.small_ < 0 ? -value.small_ : value.small_;
        limbs_ = {static_cast<mp_limb_t>(magnitude), static_cast<mp_limb_t>(magnitude >> 64)};
        number_ = mpz_roinit_n(own_, limbs_.data(), value.small_ < 0 ? -2 : 2);
    }
    View(const View&) = delete;
    View& operator=(const View&) = delete;

    operator mpz_srcptr() const { return number_; }

private:
    std::array<mp_limb_t, 2> limbs_{};
    mpz_t own_{};
    mpz_srcptr number_;
};

namespace {

/// Space for one operand, shifted.
mpz_ptr spare_number() {
    thread_local Integer spare;
    return spare.get_mpz_t();
}

}  // namespace

void Dyadic::set(const Rational& dyadic) {
    wide_ = dyadic.get_num();
    take_wide(-fraction_bits(dyadic));
}

Rational Dyadic::rational() const {
    return scaled(Integer(static_cast<mpz_srcptr>(View(*this))), exponent_);
}

void Dyadic::make_room(Bits length, Bits& held) {
    if (length <= room_) return;
    require_value_fits(length);
    hold_bits(held, length - room_);
    room_ = length;
}

void Dyadic::take_wide(Bits exponent) {
    mpz_ptr number = wide_.get_mpz_t();
    if (mpz_sgn(number) == 0) return set(0, 0);
    const mp_bitcnt_t zeros = mpz_scan1(number, 0);
    if (zeros != 0) mpz_tdiv_q_2exp(number, number, zeros);
    exponent_ = exponent + static_cast<Bits>(zeros);
    length_ = bit_length(wide_);
    if (is_wide()) return;
    small_ = Word{mpz_getlimbn(number, 1)} << 64 | mpz_getlimbn(number, 0);
    if (mpz_sgn(number) < 0) small_ = -small_;
}

void Dyadic::set_word(Word value, Bits exponent) {
    const auto low = static_cast<std::uint64_t>(value);
    if (low == 0) return set(static_cast<std::int64_t>(value >> 64), exponent + 64);
    const int zeros = std::countr_zero(low);
    small_ = value >> zeros;
    exponent_ = exponent + zeros;
    const Word magnitude = small_ < 0 ? -small_ : small_;
    const auto high = static_cast<std::uint64_t>(magnitude >> 64);
    length_ = high != 0 ? 128 - std::countl_zero(high)
                        : 64 - std::countl_zero(static_cast<std::uint64_t>(magnitude));
}

void Dyadic::set_long_sum(std::span<const Term> terms, Bits lowest, Bits length, Bits& held) {
    if (length > word_bits) {
        // The weights' own bits and the carries are not held against the limit.
        make_room(std::max<Bits>(length - 64, 0), held);
        return set_wide_sum(terms, lowest);
    }
    Word total = 0;
    for (const auto& [value, weight] : terms) {
        if (value->is_zero()) continue;
        total += (value->small_ * weight.small_) << (value->exponent_ + weight.exponent_ - lowest);
    }
    set_word(total, lowest);
}

void Dyadic::set_wide_sum(std::span<const Term> terms, Bits lowest) {
    mpz_ptr total = wide_.get_mpz_t();
    mpz_ptr spare = spare_number();
    mpz_set_ui(total, 0);
    for (const auto& [value, weight] : terms) {
        if (value->is_zero()) continue;
        const Bits shift = value->exponent_ + weight.exponent_ - lowest;
        const View source(*value);
        if (shift != 0) mpz_mul_2exp(spare, source, shift);
        const mpz_srcptr aligned = shift != 0 ? spare : static_cast<mpz_srcptr>(source);
        if (weight.length_ > 1) {
            mpz_addmul(total, aligned, View(weight));
        } else {
            (weight.small_ < 0 ? mpz_sub : mpz_add)(total, total, aligned);
        }
    }
    take_wide(lowest);
}

void Dyadic::set_long_product(const Dyadic& left, const Dyadic& right, Bits& held) {
    if (left.is_zero() || right.is_zero()) return set(0, 0);
    const Bits exponent = left.exponent_ + right.exponent_;
    if (std::abs(exponent) > max_value_bits) require_value_fits(std::abs(exponent));
    if (left.length_ + right.length_ <= word_bits)
        return set_word(left.small_ * right.small_, exponent);
    make_room(left.length_ + right.length_ - 1, held);
    mpz_mul(wide_.get_mpz_t(), View(left), View(right));
    take_wide(exponent);
}

void Dyadic::set_and(const Dyadic& left, const Dyadic& right, Bits& held) {
    if (left.is_zero() || right.is_zero()) return set(0, 0);
    const Dyadic& coarse = left.exponent_ > right.exponent_ ? left : right;
    const Dyadic& fine = left.exponent_ > right.exponent_ ? right : left;
    const Bits shift = coarse.exponent_ - fine.exponent_;
    if (!coarse.is_wide() && !fine.is_wide()) {
        return set_word(coarse.small_ & (fine.small_ >> std::min(shift, word_bits)),
                        coarse.exponent_);
    }
    make_room(std::max(coarse.length_, fine.length_ - shift), held);
    const View kept(fine);
    if (shift != 0) mpz_fdiv_q_2exp(spare_number(), kept, shift);
    mpz_and(wide_.get_mpz_t(), View(coarse),
            shift != 0 ? spare_number() : static_cast<mpz_srcptr>(kept));
    take_wide(coarse.exponent_);
}

bool Dyadic::set_exact_quotient(const Dyadic& numerator, const Dyadic& denominator, Bits& held) {
    const Bits exponent = numerator.is_zero() ? 0 : numerator.exponent_ - denominator.exponent_;
    if (std::abs(exponent) > max_value_bits) require_value_fits(std::abs(exponent));
    if (!numerator.is_wide() && !denominator.is_wide()) {
        const bool is_shift = denominator.length_ == 1;
        if (!is_shift && numerator.small_ % denominator.small_ != 0) return false;
        set_word(is_shift ? numerator.small_ * denominator.small_
                          : numerator.small_ / denominator.small_,
                 exponent);
        return true;
    }
    const View above(numerator);
    const View below(denominator);
    if (denominator.length_ > 1 && mpz_divisible_p(above, below) == 0) return false;
    make_room(numerator.length_, held);
    mpz_divexact(wide_.get_mpz_t(), above, below);
    take_wide(exponent);
    return true;
}

void Dyadic::set_quotient(const Dyadic& numerator, const Dyadic& denominator, Bits places,
                          Bits& held) {
    const Bits shift = numerator.exponent_ - denominator.exponent_ + places;
    const Bits length = numerator.length_ + std::max<Bits>(shift, 0);
    if (length <= word_bits && !denominator.is_wide()) {
        const Word quotient = (numerator.small_ << std::max<Bits>(shift, 0)) / denominator.small_;
        return set_word(shift >= 0 ? quotient : quotient / (Word{1} << std::min(-shift, word_bits)),
                        -places);
    }
    make_room(length, held);
    (shift < 0 ? mpz_tdiv_q_2exp : mpz_mul_2exp)(spare_number(), View(numerator), std::abs(shift));
    mpz_tdiv_q(wide_.get_mpz_t(), spare_number(), View(denominator));
    take_wide(-places);
}

void Dyadic::round_down(Bits places) {
    const Bits dropped = -exponent_ - places;
    if (!is_wide()) return set_word(small_ >> std::min(dropped, word_bits), -places);
    wide_ >>= dropped;
    take_wide(-places);
}

}  // namespace satlin::host
