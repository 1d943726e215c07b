#include "ir/datapath/operations.hpp"

#include <algorithm>

namespace satlin {
namespace {

Range range_of_product(const Range& left, const Range& right) {
    const auto [low, high] = std::minmax<Rational>({left.low * right.low, left.low * right.high,
                                                    left.high * right.low, left.high * right.high});
    return {low, high};
}

/// Its ends are zero or powers of two, so that they stay dyadic.
Range range_of_reciprocal(const Range& range, Bits places) {
    const Rational nearest = std::max<Rational>({range.low, -range.high, scaled(1, -places)});
    const Rational most = scaled(1, fraction_bits(nearest) + 1 - bit_length(nearest.get_num()));
    return {range.low < 0 ? -most : Rational(0), range.high > 0 ? most : 0};
}

}  // namespace

Range range_of(Operation operation, const Range& left, const Range& right, Bits right_places) {
    if (operation == Operation::product) return range_of_product(left, right);
    if (operation == Operation::quotient) {
        return range_of_product(left, range_of_reciprocal(right, right_places));
    }
    // Clearing bits lowers a number, and two negative ones give at least their sum.
    if (left.low >= 0 && right.low >= 0) return {0, std::min(left.high, right.high)};
    if (left.low >= 0 || right.low >= 0) return {0, left.low >= 0 ? left.high : right.high};
    return {left.low + right.low, std::max(left.high, right.high)};
}

bool has_quotient(const Datapath& datapath) {
    return std::ranges::count(datapath.lets, Operation::quotient, &Sum::operation) > 0;
}

}  // namespace satlin
