#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// The values that an input can take: first, ..., last, in units of its last place.
struct InputGrid {
    std::int64_t first = 0;
    std::int64_t last = 1;
};

/// Throws InputError if the range leaves [0, 1] or holds no point of the input's grid.
InputGrid input_grid(const Input& input, const Range& range);

}  // namespace satlin
