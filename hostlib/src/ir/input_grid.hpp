#pragma once

#include <span>

#include "satlin/net/net.hpp"

namespace satlin {

/// The values that an input can take: first, ..., last, in units of its last place.
struct InputGrid {
    std::int64_t first = 0;
    std::int64_t last = 1;
};

/// The part of the input's own range that is in the range given for all inputs.
Range input_range_of(const Input& input, const Range& common);

/// Throws InputError if the range leaves [0, 1] or holds no point of the input's grid.
InputGrid input_grid(const Input& input, const Range& common);

/// `net` with every input given these fraction bits, if there are any.
Net with_input_bits(Net net, std::optional<Bits> bits);

/// Throws InputError unless there is a value for each input, on its grid and in range.
void check_inputs(const Net& net, const Range& common, std::span<const Rational> values);

/// A value that is on the input's grid, in units of its last place.
std::int64_t input_code(const Input& input, const Rational& value);

}  // namespace satlin
