#include "ir/input_grid.hpp"

#include "satlin/support/error.hpp"

namespace satlin {

Range input_range_of(const Input& input, const Range& common) {
    for (const Range* range : {&input.range, &common}) {
        if (range->low >= 0 && range->high <= 1) continue;
        throw InputError("a net's inputs lie in [0, 1], so their range cannot be {}:{}",
                         range->low.get_str(), range->high.get_str());
    }
    return {std::max(input.range.low, common.low), std::min(input.range.high, common.high)};
}

InputGrid input_grid(const Input& input, const Range& common) {
    const Range range = input_range_of(input, common);
    const Integer first = -floor(scaled(-range.low, input.fraction_bits));
    const Integer last = floor(scaled(range.high, input.fraction_bits));
    if (first > last) {
        throw InputError("with {} fraction bits, input '{}' has no value in the range {}:{}",
                         input.fraction_bits, input.name, range.low.get_str(),
                         range.high.get_str());
    }
    return {first.get_si(), last.get_si()};
}

Net with_input_bits(Net net, std::optional<Bits> bits) {
    if (!bits) return net;
    if (*bits < 0 || *bits > max_input_bits) {
        throw InputError("an input must have 0 to {} fraction bits", max_input_bits);
    }
    for (Input& input : net.inputs) input.fraction_bits = *bits;
    return net;
}

void check_inputs(const Net& net, const Range& common, std::span<const Rational> values) {
    if (values.size() != net.inputs.size()) {
        throw InputError("{} values were given for {} inputs", values.size(), net.inputs.size());
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Input& input = net.inputs[i];
        if (!is_dyadic(values[i]) || fraction_bits(values[i]) > input.fraction_bits ||
            !common.contains(values[i]) || !input.range.contains(values[i])) {
            const Range range = input_range_of(input, common);
            throw InputError("input '{}' is {}, but must be a multiple of 2^-{} in [{}, {}]",
                             input.name, values[i].get_str(), input.fraction_bits,
                             range.low.get_str(), range.high.get_str());
        }
    }
}

std::int64_t input_code(const Input& input, const Rational& value) {
    return value.get_num().get_si() << (input.fraction_bits - fraction_bits(value));
}

}  // namespace satlin
