#pragma once

#include "ir/input_grid.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

/// Turns one input's samples, in the user's units, into codes: multiples of its last place.
class SampleGrid {
public:
    struct Code {
        std::int64_t code = 0;
        /// How far the sample is from the code, in last places, rounded to a double.
        double moved = 0;
    };

    /// A sample is (origin + code) * 2^-places.
    struct Lattice {
        Bits places = 0;
        std::int64_t origin = 0;
    };

    /// The range is in the net's units.
    SampleGrid(Input input, const Range& range, Scaling scaling);

    /// The nearest code in range; a tie goes up. Throws InputError, with no position, for a sample
    /// outside the range.
    Code nearest(const Rational& sample) const;
    Code nearest(const ShortDecimal& sample) const;
    /// The sample must be finite.
    Code nearest(double sample) const;

    const InputGrid& codes() const { return codes_; }
    const Range& user_range() const { return user_range_; }
    /// Nothing if the grid is not of this form, or its origin has more than 52 bits.
    const std::optional<Lattice>& lattice() const { return lattice_; }

private:
    /// For a sample whose magnitude is `steps / sample.unit` last places.
    template <typename Unsigned>
    Code nearest_step(const ShortDecimal& sample, Unsigned steps) const;

    Input input_;
    Scaling scaling_;
    Range user_range_;
    InputGrid codes_;
    std::optional<Lattice> lattice_;
    /// 2^places, if there is a lattice.
    double gain_ = 0;
};

/// After `taken` ticks of a model, how many more pass before one gives a row of outputs.
inline std::uint64_t ticks_to_wait(const ModelPorts& ports, std::uint64_t taken) {
    const std::uint64_t first = ports.first_row + ports.delay, stride = ports.row_stride;
    return taken <= first ? first - taken : stride - 1 - (taken - first - 1) % stride;
}

/// An output in the user's units is (offset + gain * code) * 2^-places.
struct OutputRule {
    std::int64_t offset = 0;
    std::int64_t gain = 1;
    Bits places = 0;

    ShortDyadic value(std::int64_t code) const { return {offset + gain * code, places}; }
};

/// Nothing if some value of the output does not fit a ShortDyadic.
std::optional<OutputRule> output_rule(const Scaling& scaling, Bits fraction);

}  // namespace satlin
