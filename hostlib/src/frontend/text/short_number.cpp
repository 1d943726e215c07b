#include "frontend/text/short_number.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr auto powers_of_ten = [] {
    std::array<unsigned __int128, 39> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
}();

/// The text of each number from 0000 to 9999.
constexpr auto four_digits = [] {
    std::array<std::array<char, 4>, 10'000> texts{};
    for (int i = 0; i < 10'000; ++i) {
        for (int place = 3, rest = i; place >= 0; --place, rest /= 10)
            texts[i][place] = static_cast<char>('0' + rest % 10);
    }
    return texts;
}();

/// Appends digits to `value` while they surely fit, and returns where it stopped.
const char* take_digits(const char* at, const char* end, std::uint64_t& value) {
    for (; at != end && is_digit(*at) && value < powers_of_ten[18]; ++at)
        value = 10 * value + (*at - '0');
    return at;
}

/// It has no branch on the sign, which the processor could not predict in a signal.
const char* take_sign(const char* at, const char* end, bool& is_negative) {
    if (at == end) return at;
    is_negative = *at == '-';
    return at + ((*at == '-') | (*at == '+'));
}

}  // namespace

Rational ShortDecimal::exact() const {
    Rational value(digits);
    mpz_import(value.get_den_mpz_t(), 1, 1, sizeof(unit), 0, 0, &unit);
    if (unit != 1) value.canonicalize();
    if (is_negative) value = -value;
    return value;
}

bool read_short_decimal(std::string_view text, ShortDecimal& value) {
    const char* const end = text.data() + text.size();
    bool is_negative = false;
    std::uint64_t digits = 0;
    const char* const first = take_sign(text.data(), end, is_negative);
    const char* at = take_digits(first, end, digits);
    const bool has_whole = at != first;
    std::uint64_t places = 0;
    if (at != end && *at == '.') {
        const char* const fraction = at + 1;
        at = take_digits(fraction, end, digits);
        places = at - fraction;
    }
    if (!has_whole && places == 0) return false;
    if (at != end && (*at == 'e' || *at == 'E')) {
        bool is_small = false;
        std::uint64_t exponent = 0;
        const char* const start = take_sign(at + 1, end, is_small);
        at = take_digits(start, end, exponent);
        if (at == start || exponent > (is_small ? powers_of_ten.size() : places)) return false;
        places = is_small ? places + exponent : places - exponent;
    }
    if (at != end || places >= powers_of_ten.size()) return false;
    value = {powers_of_ten[places], digits, is_negative};
    return true;
}

std::optional<ShortDecimal> parse_short_decimal(std::string_view text) {
    ShortDecimal value;
    return read_short_decimal(text, value) ? std::optional(value) : std::nullopt;
}

char* write_decimal(char* text, ShortDyadic value) {
    const auto bits = static_cast<std::uint64_t>(value.numerator);
    const std::uint64_t sign = bits >> 63;
    const std::uint64_t magnitude = (bits ^ -sign) + sign;
    *text = '-';
    text += sign;
    text = std::to_chars(text, text + 20, magnitude >> value.places).ptr;
    // The fraction fills a word, so that multiplying by 10^4 carries four digits out of it.
    std::uint64_t rest = magnitude << 1 << (63 - value.places);
    if (rest == 0) return text;
    *text++ = '.';
    char* const end = text + 64 - std::countr_zero(rest);
    for (Bits left = value.places; left > 0; left -= 4, text += 4) {
        const unsigned __int128 product = static_cast<unsigned __int128>(rest) * 10'000;
        std::memcpy(text, four_digits[static_cast<std::size_t>(product >> 64)].data(), 4);
        rest = static_cast<std::uint64_t>(product);
    }
    return end;
}

}  // namespace satlin
