#pragma once

#include "analysis/error/system.hpp"
#include "analysis/value_sets.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::error_bounds {

/// Whether to look for a norm in which the net contracts. It is dear, and seldom needed.
enum class Contraction : std::uint8_t { ignored, sought };

/// What is known of the source net over one horizon. Vectors are by node, as in ir/nodes.hpp.
struct Survey {
    Survey(const FlatRows& flat_rows, const Budget& budget,
           Contraction contraction = Contraction::ignored);

    const Net& net() const { return rows.net(); }
    /// How far the halt neuron is proved to stay below 1.
    double halt_gap() const;

    const FlatRows& rows;
    Horizon ticks;
    Range input_range;
    /// Whether the budget wants faithful outputs. Its delay lines are then kept exact too.
    bool is_filter;
    std::vector<NeuronValues> values;
    /// Of neurons and clamps.
    std::vector<Span> sums;
    /// The outputs, or every neuron if there are none.
    std::vector<std::size_t> watched;
    /// Whether a watched neuron, the halt neuron or a quotient, which can fault, depends on it.
    std::vector<bool> matters;
    /// Whether a product, quotient or AND matters.
    bool has_operands = false;
};

/// `net` with inputs that can have as good as any value in their ranges.
Net with_fine_inputs(Net net, const Range& input_range);

}  // namespace satlin::error_bounds
