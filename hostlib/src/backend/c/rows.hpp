#pragma once

#include <map>

#include "backend/c/c.hpp"

namespace satlin::c {

/// Of a value or a weight, so that either fits an int64_t with room to round.
inline constexpr Bits most_packed_bits = 62;

/// What a core can do, and the instructions that it takes with GCC at -O2, loads included.
struct Core {
    /// Whether it multiplies 32 bits by 32 into 64, and two 16-bit pairs at once.
    bool has_long_products;
    bool has_pairs;
    /// A term of a sum: with a weight of 1, and with any weight in 32 bits or in 64.
    double addition;
    double product;
    double wide_product;
    /// A term of a LongSum, or one that is cut into 32-bit products.
    double long_product;
    /// A weight of a DenseLayer, by its kind, and a row of one.
    double pair;
    double word;
    double quad;
    double dense_row;
    double clamp;
    double curve;
    double instruction_bytes;
};

const Core& core_of(Cpu cpu);

/// For estimates, which are in doubles.
double size_of(const auto& items) {
    return static_cast<double>(items.size());
}

/// A sum without the low bits that its target drops: floor(bias + each weight * its source's code).
struct Row {
    /// A let or a neuron.
    Signal target;
    Format format;
    Rational bias;
    std::map<Signal, Rational> weights;
    /// The instructions that it takes with no table that other rows share.
    double cost = 0;

    /// The place of the weights' lowest bit, or 0 if that is lower.
    Bits exponent() const;
    /// For a table that holds the weights in its own form. Copying them is slow.
    Row without_weights() const { return {target, format, bias, {}, cost}; }
    int word_bits() const { return format.width > 32 ? 64 : 32; }
};

/// Of a let or a neuron.
const Sum& sum_for(const Datapath& datapath, Signal target);

/// Nothing if it is no sum, or is too wide for a kernel. `is_array` tells which lets are in arrays.
std::optional<Row> row_of(const Datapath& datapath, const std::vector<bool>& is_array,
                          Signal target);

/// The instructions that a sum takes as the Datapath has it.
double plain_cost(const Core& core, const Sum& sum);

/// The least and the greatest code that a signal can have.
std::pair<Integer, Integer> code_range(const Datapath& datapath, Signal signal);

/// Whether the source's code times the weight fits 32 bits.
bool is_short_product(const Datapath& datapath, Signal source, const Integer& weight);

/// The input or neuron whose code a neuron takes as it is, if that is all that it does.
std::optional<Signal> delayed_source(const Datapath& datapath, std::size_t neuron);

/// False if the neuron's sum is proved to stay in [0, 1] for as long as the C takes ticks.
bool may_saturate(const Datapath& datapath, std::size_t neuron);

/// The number from -2^(bits - 1) up that is equal to `value` modulo 2^bits.
Integer wrapped(const Integer& value, Bits bits);

/// The low digit of `value` in base 2^bits. It has either sign, which keeps sums of digits small.
inline std::int64_t low_digit(std::int64_t value, Bits bits) {
    const std::int64_t half = std::int64_t{1} << (bits - 1);
    return ((value + half) & (2 * half - 1)) - half;
}

/// `value`, modulo 2^word_bits, as C writes a signed number.
std::string signed_literal(const Integer& value, int word_bits);

}  // namespace satlin::c
