#pragma once

#include "analysis/error/system.hpp"
#include "analysis/value_sets.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::error_bounds {

/// Whether to look for a norm in which the net contracts. That is slow, and seldom needed.
enum class Contraction : std::uint8_t { ignored, sought };

/// What is known of the source net over one horizon. Vectors are by node, as in ir/nodes.hpp.
struct Survey {
    Survey(const FlatRows& flat_rows, const Budget& budget,
           Contraction contraction = Contraction::ignored);

    const Net& net() const { return rows.net(); }
    /// How far the halt neuron is proved to stay below 1.
    double halt_gap() const;
    bool may_be_zero(Signal signal) const;

    const FlatRows& rows;
    Horizon ticks;
    Range input_range;
    /// Whether the budget wants faithful outputs. Its delay lines are then kept exact too.
    bool is_filter;
    std::vector<NeuronValues> values;
    /// Holds the sum of each neuron and clamp.
    std::vector<Span> sums;
    /// The outputs, or every neuron if there are none.
    std::vector<std::size_t> watched;
    /// Whether a watched neuron, the halt neuron or a quotient, which can fault, depends on it.
    std::vector<bool> matters;
    /// Whether any node that matters is a product, a quotient or an AND.
    bool has_operands = false;
};

/// `net` with the finest grid on every input, and ranges that are rounded outward onto it.
Net with_fine_inputs(Net net, const Range& input_range);

}  // namespace satlin::error_bounds
