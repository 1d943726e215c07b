#pragma once

// Numbers that bound a true value. All of the arithmetic is on integers.

#include <gmpxx.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace verifier {

using Exact = mpq_class;

/// The certificate does not prove its claim.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* otherwise) {
    if (!holds) throw Refusal(otherwise);
}

/// If set, it is called often in all long work on this thread, and may throw to end that.
inline thread_local std::function<void()> on_work;

inline void report_work() {
    if (on_work) on_work();
}

/// value * 2^exponent.
inline Exact shifted(const Exact& value, std::int64_t exponent) {
    return exponent < 0 ? Exact(value >> -exponent) : Exact(value << exponent);
}

/// A 62-bit integer times a power of two. Negation is exact, and all else rounds up.
class Upper {
public:
    Upper(std::int64_t integer = 0) : Upper(integer, 0) {}
    Upper(__int128 digits, std::int64_t exponent) {
        if (digits == 0) return;
        const auto size = static_cast<unsigned __int128>(digits < 0 ? -digits : digits);
        const auto top = static_cast<std::uint64_t>(size >> 64);
        int excess = top != 0 ? 66 - std::countl_zero(top)
                              : 2 - std::countl_zero(static_cast<std::uint64_t>(size));
        digits_ = static_cast<std::int64_t>(excess > 0 ? -(-digits >> excess) : digits << -excess);
        if (digits_ == std::int64_t{1} << 62) digits_ /= 2, ++excess;
        exponent_ = std::max(exponent + excess, -most_exponent);
        if (exponent + excess < -most_exponent && digits_ < 0) *this = {};
        require(exponent_ < most_exponent, "a bound grows without limit");
    }
    static Upper above(const Exact& value) {
        const auto length = [](const mpz_class& whole) {
            return static_cast<std::int64_t>(mpz_sizeinbase(whole.get_mpz_t(), 2));
        };
        const std::int64_t exponent = length(value.get_num()) - length(value.get_den()) - 61;
        const Exact near = verifier::shifted(value, -exponent);
        mpz_class digits;
        mpz_cdiv_q(digits.get_mpz_t(), near.get_num_mpz_t(), near.get_den_mpz_t());
        return {digits.get_si(), exponent};
    }
    /// Above every number. It can be compared, and arithmetic on it is refused.
    static Upper infinity() {
        Upper made = 1;
        made.exponent_ = 4 * most_exponent;
        return made;
    }

    bool is_finite() const { return exponent_ < most_exponent; }
    /// The magnitude is below 2 to this power, and at least half of that unless it is 0.
    std::int64_t order() const { return exponent_ + 62; }
    Upper shifted(std::int64_t exponent) const { return {digits_, exponent_ + exponent}; }
    /// The next multiple of 2^exponent, counted in those. The result must fit.
    std::int64_t ceiling(std::int64_t exponent) const {
        return -(-digits_ >> std::clamp<std::int64_t>(exponent - exponent_, 0, 63));
    }
    Exact exact() const {
        require(is_finite(), "the witness leaves a value with no bound");
        return verifier::shifted(digits_, exponent_);
    }
    /// For guesses, on which nothing rests.
    double roughly() const {
        return std::ldexp(static_cast<double>(digits_), static_cast<int>(exponent_));
    }

    Upper operator-() const {
        Upper negated = *this;
        negated.digits_ = -digits_;
        return negated;
    }
    friend Upper operator+(Upper a, Upper b) {
        if (a.digits_ == 0 || b.digits_ == 0) return a.digits_ == 0 ? b : a;
        if (a.exponent_ < b.exponent_) std::swap(a, b);
        const std::int64_t gap = a.exponent_ - b.exponent_;
        if (gap > 64) return {a.digits_ + (b.digits_ > 0 ? 1 : 0), a.exponent_};
        return {(__int128{a.digits_} << gap) + b.digits_, b.exponent_};
    }
    friend Upper operator-(Upper a, Upper b) { return a + -b; }
    friend Upper operator*(Upper a, Upper b) {
        return {__int128{a.digits_} * b.digits_, a.exponent_ + b.exponent_};
    }
    friend Upper operator/(Upper a, Upper b) {
        require(b.digits_ > 0 && b.is_finite(), "a divisor is not positive");
        const __int128 wide = __int128{a.digits_} << 64;
        return {wide / b.digits_ + (wide % b.digits_ > 0 ? 1 : 0), a.exponent_ - b.exponent_ - 64};
    }
    Upper& operator+=(Upper other) { return *this = *this + other; }
    friend Upper root(Upper a) {
        require(a.digits_ >= 0, "a square is negative");
        if (a.digits_ == 0) return 0;
        const std::int64_t shift = 62 + (a.exponent_ & 1);
        const mpz_class below = sqrt(mpz_class(a.digits_) << shift);
        return {below.get_si() + 1, (a.exponent_ - shift) / 2};
    }
    friend Upper abs(Upper a) { return a.digits_ < 0 ? -a : a; }

    bool operator==(const Upper&) const = default;
    friend std::strong_ordering operator<=>(Upper a, Upper b) {
        if (a.exponent_ == b.exponent_ || a.digits_ == 0 || b.digits_ == 0 ||
            (a.digits_ < 0) != (b.digits_ < 0))
            return a.digits_ <=> b.digits_;
        return a.digits_ > 0 ? a.exponent_ <=> b.exponent_ : b.exponent_ <=> a.exponent_;
    }

private:
    static constexpr std::int64_t most_exponent = 1 << 20;

    std::int64_t digits_ = 0;
    std::int64_t exponent_ = 0;
};

/// Its arithmetic rounds outward.
struct Interval {
    Interval(Upper point = 0) : low(point), high(point) {}
    Interval(int point) : low(point), high(point) {}
    Interval(Upper from, Upper to) : low(from), high(to) {}
    static Interval around(const Exact& value) {
        return {-Upper::above(-value), Upper::above(value)};
    }
    static Interval within(Upper radius) { return {-radius, radius}; }

    Upper magnitude() const { return std::max(-low, high); }
    Upper width() const { return high - low; }
    Upper middle() const { return (low + high).shifted(-1); }
    /// From `middle`.
    Upper radius() const { return std::max(high - middle(), middle() - low); }
    bool holds(const Interval& other) const { return low <= other.low && other.high <= high; }
    bool operator==(const Interval&) const = default;

    Interval operator-() const { return {-high, -low}; }
    friend Interval operator+(const Interval& a, const Interval& b) {
        return {-(-a.low - b.low), a.high + b.high};
    }
    friend Interval operator-(const Interval& a, const Interval& b) { return a + -b; }
    friend Interval operator*(const Interval& a, Upper b) {
        if (b < Upper{}) return {-(-a.high * b), a.low * b};
        return {-(-a.low * b), a.high * b};
    }
    Interval& operator+=(const Interval& other) { return *this = *this + other; }

    Upper low;
    Upper high;
};

inline Interval hull(const Interval& a, const Interval& b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}
/// The intersection of two intervals that hold one value. Under a false assumption they may be
/// disjoint, and then it is the end of `b` that is nearest to `a`.
inline Interval meet(const Interval& a, const Interval& b) {
    return {std::clamp(a.low, b.low, b.high), std::clamp(a.high, b.low, b.high)};
}
inline Interval operator*(const Interval& a, const Interval& b) {
    return b.low == b.high ? a * b.low : hull(a * b.low, a * b.high);
}
/// The interval must be positive.
inline Interval inverse(const Interval& a) {
    return {-(-1 / a.high), 1 / a.low};
}

using Box = std::vector<Interval>;

inline Interval anything() {
    return Interval::within(Upper::infinity());
}

}  // namespace verifier
