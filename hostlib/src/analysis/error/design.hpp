#pragma once

#include <memory>

#include "analysis/error/widths.hpp"
#include "analysis/value_sets.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin::error_bounds {

/// Rounded weights may move a sum by this many half places, or by the lesser share if that saves
/// the widest neuron a bit.
inline constexpr double usual_weight_share = 0.25;
inline constexpr double least_weight_share = 0.1;

/// What is known of the source net over one horizon.
struct Survey {
    Survey(const FlatRows& flat_rows, const Budget& budget);

    const Net& net() const { return rows.net(); }
    /// How far the halt neuron is proved to stay below 1.
    double halt_gap() const;

    const FlatRows& rows;
    Horizon ticks;
    double error;
    std::vector<NeuronValues> values;
    std::vector<Span> sums;
    /// The outputs, or every neuron if there are none.
    std::vector<std::size_t> watched;
    /// By slot: whether a watched neuron or the halt neuron depends on the signal.
    std::vector<bool> matters;
    std::vector<bool> short_weights;
};

/// What to assume. Each assumption gives a tolerance, and holds if the errors keep within it.
struct Assumptions {
    /// Neurons that are proved to have at most this many fraction bits keep their exact values.
    Bits exact_bits = 0;
    /// Neurons whose sums keep further than this from the clamps stay linear.
    double margin = 0;
    double weight_share = usual_weight_share;
};

/// One set of assumptions, and the widths that they lead to.
struct Design {
    Design(const Survey& survey, const Assumptions& assumptions, Effort effort);

    double weight_share;
    /// By neuron.
    std::vector<bool> exact;
    ErrorSystem system;
    Widths widths;
    /// By neuron; empty if no widths within the limit are proved.
    std::vector<Bits> bits;
    /// Bounds on the system's errors at those widths.
    Numbers errors;
};

/// The narrowest design under a few sets of assumptions, or else one with no widths.
std::unique_ptr<const Design> best_design(const Survey& survey, Effort effort);

}  // namespace satlin::error_bounds
