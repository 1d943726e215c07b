#pragma once

#include <span>

#include "analysis/value_set.hpp"

namespace satlin {

/// Counts the fraction bits of a dyadic net's signals from those of its neurons: a product has
/// those of both factors, a sum those of its longest term, and a clamp adds none.
class PlaceCounter {
public:
    /// Counts stop here, far above any that a run may have.
    static constexpr Bits unbounded = Bits{1} << 50;

    /// `sets` are by slot, and must outlive this. Without them, the counts hold whatever the
    /// neurons' values.
    explicit PlaceCounter(const Net& net, std::span<const ValueSet> sets = {});

    /// By neuron.
    std::vector<Bits> initial() const;
    /// Each neuron's fraction bits after a tick, given those before it.
    std::vector<Bits> tick(const std::vector<Bits>& places);
    /// The let's fraction bits in the last tick that was counted.
    Bits places_of_let(std::size_t let) const { return sizes_[net_.slot(let_signal(let))].places; }

    /// How many ticks can be counted by reading about this many weights.
    std::uint64_t ticks_for(std::uint64_t work) const {
        return std::max<std::uint64_t>(work / work_, 8);
    }

private:
    /// A value is a multiple of 2^-places, and its magnitude is at most 2^top.
    struct Size {
        Bits places = 0;
        Bits top = 0;
    };
    struct Row {
        /// The bias's places, and the top of the sum of all the magnitudes.
        Size own;
        /// Each term's slot, and the places that its weight adds.
        std::vector<std::pair<std::size_t, Bits>> gains;
    };

    void add_row(const Form& form);
    Size size_of(const Row& row) const;
    Size size_of_let(std::size_t index) const;

    const Net& net_;
    std::span<const ValueSet> sets_;
    /// The neurons, and then the lets.
    std::vector<Row> rows_;
    /// By slot.
    std::vector<Size> sizes_;
    std::uint64_t work_ = 1;
};

}  // namespace satlin
