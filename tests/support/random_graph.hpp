#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin::testing {

enum class Cell : std::uint8_t { relu, tanh, gru, lstm, conv };

struct GraphShape {
    Cell cell = Cell::gru;
    std::size_t inputs = 3;
    std::size_t units = 5;
    std::size_t outputs = 2;
    /// Whether a softmax follows the head, for the sake of exp and the reciprocal.
    bool softmax = false;
    /// The fraction bits of inputs, weights and every rounded value.
    Bits bits = 15;
};

/// A recurrent layer and a head with seeded dyadic weights, as a step graph.
Net random_graph(const GraphShape& shape, std::uint64_t seed);

/// The same with every value rounded to the shape's bits, products included.
Plan random_graph_plan(const GraphShape& shape, std::uint64_t seed);

}  // namespace satlin::testing
