#include "satlin/net/input_grid.hpp"

#include "satlin/support/error.hpp"

namespace satlin {

InputGrid input_grid(const Input& input, const Range& range) {
    if (range.low < 0 || range.high > 1) {
        throw InputError("a net's inputs lie in [0, 1], so their range cannot be {}:{}",
                         range.low.get_str(), range.high.get_str());
    }
    const Integer first = -floor(scaled(-range.low, input.fraction_bits));
    const Integer last = floor(scaled(range.high, input.fraction_bits));
    if (first > last) {
        throw InputError("with {} fraction bits, input '{}' has no value in the range {}:{}",
                         input.fraction_bits, input.name, range.low.get_str(),
                         range.high.get_str());
    }
    return {first.get_si(), last.get_si()};
}

}  // namespace satlin
