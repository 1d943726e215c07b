#pragma once

#include <cstdint>
#include <random>

#include "satlin/net/net.hpp"

namespace satlin::testing {

struct NetShape {
    std::size_t inputs = 2;
    std::size_t lets = 2;
    std::size_t neurons = 6;
    /// Weights and initial values are multiples of 1 / denominator.
    int denominator = 4;
    Bits input_bits = 0;
};

/// A net whose neurons spend time both saturated and in between. Every neuron is an output.
Net random_net(std::mt19937_64& random, const NetShape& shape = {});

/// The same with a product, a quotient or an AND for each let. Operands may be negative, and a few
/// denominators can be zero.
Net random_higher_order_net(std::mt19937_64& random, const NetShape& shape = {});

/// One tick's inputs, each on its own grid.
std::vector<Rational> random_inputs(std::mt19937_64& random, const Net& net);

/// `net` with one weight or bias changed by a dyadic amount.
Net mutated(std::mt19937_64& random, Net net);

}  // namespace satlin::testing
