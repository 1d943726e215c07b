#pragma once

#include "analysis/error/system.hpp"

namespace satlin::error_bounds {

enum class Effort : std::uint8_t { quick, full };

/// For a system that has clamps, curves or inputs among its nodes, but no products. It applies the
/// methods for neurons to the net's expansion.
Gain pipelined_gain(const ErrorSystem& system, Effort effort);

/// Fraction bits with which an ErrorSystem keeps within its tolerances. The widest is as narrow as
/// the best method allows, and the slack that leaves goes to the neurons that matter least.
class Widths {
public:
    /// `system` must outlive this.
    Widths(const ErrorSystem& system, Effort effort);

    /// How many bits every neuron needs if all have the same, not rounded up; maybe infinity.
    double uniform_bits() const;
    /// The neuron that is hardest to keep within its tolerance, by its place in the system.
    std::size_t hardest() const;

    /// None if a neuron would be wider than the limit.
    std::optional<std::vector<Bits>> choose() const;

    /// The best bounds on the errors for this noise.
    Numbers errors(const Numbers& noise) const;
    Numbers noise(const std::vector<Bits>& bits) const;
    /// As a Gain's, by the best method for each error.
    Numbers influence(const Numbers& weights) const;
    /// The method that bounds this neuron's error best.
    const std::string& method(std::size_t place) const { return gains_[best_[place]].method; }

private:
    void consider(std::optional<Gain> gain);
    void consider_methods_for_neurons(Effort effort);
    void focus_ellipsoids();
    bool suffices(const std::vector<Bits>& bits) const;
    Numbers shares() const;

    const ErrorSystem& system_;
    std::vector<Gain> gains_;
    /// For each neuron: its best gain, and the bound that this gives at no fraction bits.
    std::vector<std::size_t> best_;
    Numbers errors_;
    /// The gains that are best for some neuron with a tolerance.
    std::vector<std::size_t> used_;
};

}  // namespace satlin::error_bounds
