#include "satlin/support/numbers.hpp"

namespace satlin {
namespace {

Bits trailing_zeros(const Integer& value) {
    return static_cast<Bits>(mpz_scan1(value.get_mpz_t(), 0));
}

}  // namespace

Rational ratio(const Integer& numerator, const Integer& denominator) {
    Rational value(numerator, denominator);
    value.canonicalize();
    return value;
}

Rational scaled(const Rational& value, Bits exponent) {
    if (exponent >= 0) return value << static_cast<mp_bitcnt_t>(exponent);
    return value >> static_cast<mp_bitcnt_t>(-exponent);
}

bool is_dyadic(const Rational& value) {
    return trailing_zeros(value.get_den()) + 1 == bit_length(value.get_den());
}

Bits fraction_bits(const Rational& dyadic) {
    return bit_length(dyadic.get_den()) - 1;
}

Bits lowest_bit(const Rational& dyadic) {
    return trailing_zeros(dyadic.get_num()) - fraction_bits(dyadic);
}

bool is_power_of_two(const Rational& value) {
    return value > 0 && is_dyadic(value) && mpz_popcount(value.get_num_mpz_t()) == 1;
}

Bits bit_length(const Integer& value) {
    return value == 0 ? 0 : static_cast<Bits>(mpz_sizeinbase(value.get_mpz_t(), 2));
}

Integer floor(const Rational& value) {
    Integer result;
    mpz_fdiv_q(result.get_mpz_t(), value.get_num_mpz_t(), value.get_den_mpz_t());
    return result;
}

Rational rounded_down(const Rational& value, Bits places) {
    return scaled(floor(scaled(value, places)), -places);
}

Rational saturate(const Rational& value) {
    if (value <= 0) return 0;
    if (value >= 1) return 1;
    return value;
}

}  // namespace satlin
