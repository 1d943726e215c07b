#pragma once

#include <map>
#include <memory>

#include "satlin/net/net.hpp"

namespace satlin {

struct TickGraph;

inline constexpr std::uint64_t default_cells = 16'384;
inline constexpr std::uint64_t max_cells = std::uint64_t{1} << 30;

/// The conditions that a Plan is asked to cover.
struct Budget {
    /// The capacity of each stack. In a net with no proved stacks, a cell is one tick's growth.
    /// The default is what `ticks` can fill, or else `default_cells`.
    std::optional<std::uint64_t> cells;
    /// The horizon. The default is for ever.
    std::optional<std::uint64_t> ticks;
    /// The error allowed on each output. The default is none: every neuron is exact.
    std::optional<Rational> error;
    /// Of every input; within [0, 1].
    Range input_range;
    /// Replaces every input's fraction bits.
    std::optional<Bits> input_bits;
};

/// What becomes of the bits of a clamped sum that lie below the neuron's last place.
enum class LowBits : std::uint8_t {
    zero,      ///< Proved to be zero.
    checked,   ///< If one is set, the tick is not taken and the run is out of space.
    truncated  ///< Dropped. This is the one rounding rule; a bias of half a place gives nearest.
};

/// What a neuron's exact width depends on. In a higher-order net it may grow in any way with the
/// ticks, and is then `capped`: a cell is one bit.
enum class Growth : std::uint8_t { none, per_cell, per_tick, capped };

struct NeuronPlan {
    Bits fraction_bits = 0;
    /// False if the neuron is proved to stay below 1, and so needs no integer bit.
    bool reaches_one = true;
    /// False if the sum is proved to stay in [0, 1].
    bool saturates = true;
    LowBits low_bits = LowBits::zero;
    Growth growth = Growth::none;
    /// At most this many more bits for each cell or tick.
    Bits growth_bits = 0;
    /// Why this width is enough, in a few words for the user.
    std::string reason;

    Bits bits() const { return std::max<Bits>(1, fraction_bits + (reaches_one ? 1 : 0)); }
};

/// A quotient is the one kind of let that may have to be cut short, as a neuron is.
struct QuotientPlan {
    Bits fraction_bits = 0;
    /// Of the remainder. `zero` means that the quotient is proved exact in binary.
    LowBits low_bits = LowBits::checked;
    /// False if the denominator is proved never to be zero.
    bool may_fault = true;
    std::string reason;
};

/// What precision analysis proved about a net.
struct Plan {
    /// The net to implement. It is dyadic, and is the source net unless `exact` is false.
    Net net;
    std::vector<NeuronPlan> neurons;
    /// By let.
    std::map<std::size_t, QuotientPlan> quotients;

    std::uint64_t cells = default_cells;
    std::optional<std::uint64_t> ticks;
    Range input_range;

    /// Whether every neuron equals the source net's until the run is out of space.
    bool exact = true;
    /// A bound on each output's error over the horizon; zeros if `exact`.
    std::vector<Rational> output_errors;

    /// Every tick that the net can take, if they are finitely many once its stacks are set aside.
    std::shared_ptr<const TickGraph> graph;
    /// Why the net's stack claims were not proved, if it has some and they were not.
    std::string unproved_claim;

    Rational error_bound() const;
};

/// Derives the widths from the weights. Throws UnmetError if there are none that meet the budget.
Plan make_plan(Net net, const Budget& budget = {});

/// A plan that truncates every neuron of a dyadic net to `fraction_bits`, and promises nothing.
Plan truncating_plan(Net net, Bits fraction_bits, const Range& input_range = {});

}  // namespace satlin
