#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin {

/// The user's value is offset + scale * the net's.
struct Scaling {
    Rational offset = 0;
    Rational scale = 1;

    Rational to_user(const Rational& value) const { return offset + scale * value; }
    Range to_user(const Range& range) const { return {to_user(range.low), to_user(range.high)}; }
    Rational to_net(const Rational& value) const { return (value - offset) / scale; }
    /// Bounds the rounding in offset + step * code, in doubles.
    Rational conversion_error() const { return scaled(abs(offset) + abs(scale), -51); }
    bool operator==(const Scaling&) const = default;
};

/// How a model's signals enter and leave its net.
struct ModelPorts {
    std::vector<Scaling> inputs;
    std::vector<Scaling> outputs;
    /// The outputs of step t are there after tick t + delay.
    std::uint64_t delay = 0;
    /// The most steps in a sequence for which the net is the model.
    std::optional<std::uint64_t> steps;
    /// Whether `steps` is the file's own length, and so one that signals must keep to.
    bool fixed_length = false;
    bool one_result = false;
    /// Otherwise, the rows that give outputs are first_row, first_row + row_stride, and so on.
    std::uint64_t first_row = 0;
    std::uint64_t row_stride = 1;
    /// Whether samples are promised to be on the inputs' grid. If not, satlin picked the grid.
    bool has_declared_grid = true;
    /// By output, in the user's units: the most that rounding samples onto a picked grid can add.
    std::vector<Rational> sample_errors;
    /// Whether doubles are fine enough for the error asked for. Only then does the bound cover
    /// reading the outputs as doubles, and may they be read so.
    bool fits_doubles = false;

    /// By output: how far the value that the user reads can be from the model's, in the user's
    /// units. It covers the rounding of samples, curves, weights and values, and the conversion
    /// back. None if the plan has no bound.
    std::vector<Rational> user_errors(const Plan& plan) const;
    /// Whether the guarantee's bound includes 1/2 for `process_i16`, which rounds outputs to
    /// integers.
    bool has_room_for_integers = false;
    /// Whether the net would give a sequence of fewer than `steps` rows the wrong outputs.
    bool misreads_short_sequences = false;

    /// Whether a sequence with fewer than `steps` rows is refused.
    bool takes_whole_sequences() const {
        return misreads_short_sequences || (fixed_length && (one_result || delay > 0));
    }
    /// The fewest rows of a sequence that gives an output.
    std::uint64_t least_rows() const {
        return takes_whole_sequences() ? steps.value_or(1) : first_row + 1;
    }
    /// The number of ticks after which a sequence's first output is there.
    std::uint64_t first_output_tick() const {
        return delay + (one_result ? least_rows() : first_row + 1);
    }

    /// The error that the net's outputs may have, for this one in the user's units.
    Rational net_error(const Rational& error) const;
};

/// The ports of a net that is its own model.
inline ModelPorts plain_ports(const Net& net) {
    return {.inputs = std::vector<Scaling>(net.inputs.size()),
            .outputs = std::vector<Scaling>(net.outputs.size())};
}

}  // namespace satlin
