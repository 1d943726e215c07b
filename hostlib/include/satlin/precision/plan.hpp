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
    /// The error allowed on each output. If empty, the plan must be exact.
    std::optional<Rational> error;
    /// Of every input; within [0, 1].
    Range input_range;
    /// Replaces every input's fraction bits.
    std::optional<Bits> input_bits;
    /// Whether an output that nothing reads should be within less than its last place. A filter's
    /// then comes to rest when its input does, whatever limit cycles its states have.
    bool faithful_outputs = false;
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

/// The width of a let that rounds. Every clamp, curve and quotient has one. A product with none is
/// exact, and one with a width is rounded to nearest. A clamp is cut as a neuron is.
struct LetPlan {
    Bits fraction_bits = 0;
    /// For a quotient, of the remainder: `zero` means that it is proved exact in binary.
    LowBits low_bits = LowBits::checked;
    /// Whether it is a quotient whose denominator is not proved to keep off zero.
    bool may_fault = false;
    std::string reason;
};

/// What precision analysis proved about a net.
struct Plan {
    /// The net to implement. It is dyadic, and is the source net unless `exact` is false.
    Net net;
    std::vector<NeuronPlan> neurons;
    /// By let.
    std::map<std::size_t, LetPlan> lets;

    std::uint64_t cells = default_cells;
    std::optional<std::uint64_t> ticks;
    Range input_range;

    /// Whether every neuron equals the source net's until the run is out of space.
    bool exact = true;
    /// A bound on each output's error over the horizon; zeros if `exact`, and none if the plan
    /// promises nothing. For a net with curves it holds of their functions too.
    std::vector<Rational> output_errors;
    /// The part of each that is due to curves, if the net has any.
    std::vector<Rational> curve_errors;

    /// Every tick that the net can take, if they are finitely many once its stacks are set aside.
    std::shared_ptr<const TickGraph> graph;
    /// Why the net's stack claims were not proved, if it has some and they were not.
    std::string unproved_claim;

    /// Whether the net stands for its source only within `ticks`: a model whose values it has room
    /// for that long, or real weights whose digits last that long.
    bool is_scaled_for_ticks = false;

    /// The ticks after which nothing is promised, so that every back end refuses the next. An exact
    /// net needs none: it is right until it is out of space.
    std::optional<std::uint64_t> horizon() const {
        return exact && !is_scaled_for_ticks ? std::nullopt : ticks;
    }
    bool has_bound() const { return output_errors.size() == net.outputs.size(); }
    /// The largest of the bounds. With none it is 1, as outputs lie in [0, 1].
    Rational error_bound() const;
};

/// Derives the widths from the weights. Throws UnmetError if there are none that meet the budget.
Plan make_plan(Net net, const Budget& budget = {});

/// A plan that cuts every neuron, clamp and curve of a dyadic net to `fraction_bits`, and promises
/// nothing.
Plan truncating_plan(Net net, Bits fraction_bits, const Range& input_range = {});

}  // namespace satlin
