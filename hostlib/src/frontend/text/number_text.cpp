#include "frontend/text/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "frontend/text/file_kind.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

Integer power(const Integer& base, unsigned long exponent) {
    Integer result;
    mpz_pow_ui(result.get_mpz_t(), base.get_mpz_t(), exponent);
    return result;
}

/// Takes a sign off the front, and says whether it was a minus.
bool take_minus(std::string_view& text) {
    const bool minus = text.starts_with('-') || text.starts_with(minus_sign);
    if (text.starts_with(minus_sign)) text.remove_prefix(minus_sign.size() - 1);
    if (minus || text.starts_with('+')) text.remove_prefix(1);
    return minus;
}

std::optional<Rational> parse_power(const Integer& base, std::string_view exponent) {
    const bool negative = take_minus(exponent);
    if (!is_whole_number(exponent)) return std::nullopt;
    const long limit =
        std::min(max_exponent, 4 * max_exponent / std::max<Bits>(bit_length(base), 1));
    long count = limit + 1;  // stays so if the digits overflow
    std::from_chars(exponent.data(), exponent.data() + exponent.size(), count);
    if (count > limit) throw LimitError("the exponent is past the limit of {}", limit);
    if (negative && base == 0) throw InputError("division by zero");
    return negative ? ratio(1, power(base, count)) : Rational(power(base, count));
}

std::optional<Rational> parse_unsigned(std::string_view text) {
    if (const std::size_t caret = text.find('^'); caret != text.npos) {
        const std::string base(text.substr(0, caret));
        if (!is_whole_number(base)) return std::nullopt;
        return parse_power(Integer(base, 10), text.substr(caret + 1));
    }
    const std::size_t mark = text.find_first_of("eE");
    const auto scale = mark == text.npos ? Rational(1) : parse_power(10, text.substr(mark + 1));
    std::string digits(text.substr(0, mark));
    const std::size_t point = std::min(digits.find('.'), digits.size());
    digits.erase(point, 1);
    if (!scale || !is_whole_number(digits)) return std::nullopt;
    return Rational(ratio(Integer(digits, 10), power(10, digits.size() - point)) * *scale);
}

Rational parse_quotient(std::string_view text, std::string_view whole) {
    const std::size_t slash = text.find('/');
    const auto above = parse_unsigned(text.substr(0, slash));
    const auto below = slash == text.npos ? Rational(1) : parse_unsigned(text.substr(slash + 1));
    if (!above || !below) throw InputError("{} is not a number", in_quotes(whole));
    if (*below == 0) throw InputError("division by zero");
    return *above / *below;
}

/// Fixed-point values mostly fit a machine word.
std::optional<std::string> format_short_dyadic(const Rational& value) {
    if (!value.get_num().fits_slong_p() || !is_dyadic(value)) return std::nullopt;
    const ShortDyadic number{value.get_num().get_si(), fraction_bits(value)};
    if (number.places > ShortDyadic::max_places) return std::nullopt;
    char text[ShortDyadic::max_text];
    return std::string(text, write_decimal(text, number));
}

/// How many decimal places a positive value is given.
std::size_t decimal_places(const Rational& value, std::size_t digits) {
    const std::size_t twos = mpz_scan1(value.get_den_mpz_t(), 0);
    Integer rest = value.get_den() >> twos;
    const std::size_t fives =
        mpz_remove(rest.get_mpz_t(), rest.get_mpz_t(), Integer(5).get_mpz_t());
    if (rest == 1) return std::max(twos, fives);
    return digits + floor(1 / value).get_str().size() - 1;
}

}  // namespace

Rational parse_rational(std::string_view text) {
    if (text.size() > max_number_length) {
        throw LimitError("a number may have at most {} characters", max_number_length);
    }
    if (const auto decimal = parse_short_decimal(text)) return decimal->exact();
    std::string_view magnitude = text;
    const bool negative = take_minus(magnitude);
    Rational value = parse_quotient(magnitude, text);
    if (negative) value = -value;
    return value;
}

std::string format_fraction(const Rational& value) {
    return value.get_str();
}

std::string format_decimal(const Rational& value, std::size_t digits) {
    if (sgn(value) < 0) return '-' + format_decimal(-value, digits);
    if (auto text = format_short_dyadic(value)) return std::move(*text);
    const std::size_t places = decimal_places(value, digits);
    std::string text = floor(value * power(10, places) + ratio(1, 2)).get_str();
    if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
    if (places > 0) text.insert(text.size() - places, ".");
    return text;
}

}  // namespace satlin
