#include "satlin/net/stack_code.hpp"

#include <bit>

namespace satlin {
namespace {

Integer power(std::uint32_t base, std::size_t exponent) {
    Integer result;
    mpz_ui_pow_ui(result.get_mpz_t(), base, exponent);
    return result;
}

// GMP reads and writes words whose top bits, its "nails", are unused.
std::size_t nails(std::uint32_t base) {
    return 32 - static_cast<std::size_t>(std::countr_zero(base));
}

// Both conversions halve the digits, since taking them one at a time would be quadratic.
Integer join(std::span<const std::uint32_t> digits, std::uint32_t base) {
    if (digits.size() < 2) return digits.empty() ? 0 : digits[0];
    const std::size_t half = digits.size() / 2;
    return join(digits.first(half), base) * power(base, digits.size() - half) +
           join(digits.subspan(half), base);
}

void split(const Integer& number, std::uint32_t base, std::span<std::uint32_t> digits) {
    if (number == 0) return;
    if (digits.size() == 1) {
        digits[0] = static_cast<std::uint32_t>(number.get_ui());
        return;
    }
    const std::size_t half = digits.size() / 2;
    const Integer unit = power(base, digits.size() - half);
    split(number / unit, base, digits.first(half));
    split(number % unit, base, digits.subspan(half));
}

Digits binary_digits(const Rational& value, std::uint32_t base) {
    const Bits width = std::countr_zero(base);
    const Bits count = (fraction_bits(value) + width - 1) / width;
    const Integer number = scaled(value, count * width).get_num();
    const Bits used = (bit_length(number) + width - 1) / width;
    Digits digits(static_cast<std::size_t>(count));
    mpz_export(digits.data() + (count - used), nullptr, 1, 4, 0, nails(base), number.get_mpz_t());
    return digits;
}

}  // namespace

Rational stack_value(std::span<const std::uint32_t> digits, std::uint32_t base) {
    if (!std::has_single_bit(base)) return ratio(join(digits, base), power(base, digits.size()));
    Rational value;
    mpz_import(value.get_num_mpz_t(), digits.size(), 1, 4, 0, nails(base), digits.data());
    return scaled(value, -static_cast<Bits>(digits.size()) * std::countr_zero(base));
}

std::optional<Digits> stack_digits(const Rational& value, std::uint32_t base) {
    if (floor(value) != 0) return std::nullopt;
    if (value == 0) return Digits{};
    if (std::has_single_bit(base)) {
        if (!is_dyadic(value)) return std::nullopt;
        return binary_digits(value, base);
    }
    // An expansion that ends is no longer than the denominator has bits.
    Digits digits(static_cast<std::size_t>(bit_length(value.get_den())));
    const Rational whole = value * power(base, digits.size());
    if (whole.get_den() != 1) return std::nullopt;
    split(whole.get_num(), base, digits);
    while (digits.back() == 0) digits.pop_back();
    return digits;
}

}  // namespace satlin
