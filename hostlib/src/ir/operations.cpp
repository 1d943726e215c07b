#include "ir/operations.hpp"

#include <algorithm>
#include <array>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The binary places before the expansion starts to repeat.
Bits lead_bits(const Rational& value) {
    return static_cast<Bits>(mpz_scan1(value.get_den_mpz_t(), 0));
}

/// The least n with 2^n = 1 modulo an odd number above 1.
Bits binary_period(const Integer& odd) {
    Integer power = 1;
    // Each step costs the size of the modulus, so a long one gets fewer.
    const Bits most = std::min(max_and_period, (Bits{1} << 34) / bit_length(odd));
    for (Bits period = 1; period <= most; ++period) {
        power <<= 1;
        if (power >= odd) power -= odd;
        if (power == 1) return period;
    }
    throw LimitError("an AND of repeating binary expansions has a period of over {} bits", most);
}

Rational and_of_places(const Rational& left, const Rational& right, Bits places) {
    return scaled(Integer(floor(scaled(left, places)) & floor(scaled(right, places))), -places);
}

Rational and_of(const Rational& left, const Rational& right) {
    if (is_dyadic(left)) return and_of_places(left, right, lead_bits(left));
    if (is_dyadic(right)) return and_of_places(left, right, lead_bits(right));
    const Bits lead = std::max(lead_bits(left), lead_bits(right));
    const Bits period =
        binary_period(Integer(lcm(left.get_den(), right.get_den())) >> static_cast<unsigned>(lead));
    const Rational head = and_of_places(left, right, lead);
    const Rational first_period = and_of_places(left, right, lead + period) - head;
    return head + first_period / (1 - scaled(1, -period));
}

}  // namespace

Bits size_in_bits(const Rational& value) {
    return std::max(bit_length(value.get_num()), bit_length(value.get_den()) - 1);
}

void require_value_fits(Bits bits) {
    if (bits <= max_value_bits) return;
    throw LimitError(
        "the next tick would make an exact value of {} bits, and the limit is {}; `error` or "
        "`bits` allows rounding",
        bits, max_value_bits);
}

void hold_bits(Bits& held, Bits more) {
    held += more;
    if (held <= max_held_bits) return;
    throw LimitError("the next tick would hold over {} bits in all, which is the limit",
                     max_held_bits);
}

Rational apply(Operation operation, const Rational& left, const Rational& right) {
    if (operation == Operation::sum) return left + right;
    if (operation == Operation::bitwise_and) return and_of(left, right);
    if (operation == Operation::quotient && right == 0) throw FaultError("a denominator is zero");
    if (left == 0 || right == 0) return 0;
    const bool divides = operation == Operation::quotient;
    const Integer& above = divides ? right.get_den() : right.get_num();
    const Integer& below = divides ? right.get_num() : right.get_den();
    require_value_fits(std::max(bit_length(left.get_num()) + bit_length(above) - 1,
                                bit_length(left.get_den()) + bit_length(below) - 2));
    return divides ? Rational(left / right) : Rational(left * right);
}

std::string_view to_string(Operation operation) {
    constexpr std::array names{"sum", "product", "quotient", "and", "clamp", "curve"};
    return names.at(static_cast<std::size_t>(operation));
}

}  // namespace satlin
