#pragma once

#include <span>

#include "satlin/net/net.hpp"

namespace satlin {

/// The neurons that are not 0, in order.
using SparseState = std::vector<std::pair<std::size_t, Rational>>;

SparseState to_sparse(const State& state);
State to_dense(const SparseState& sparse, std::size_t neurons);

/// The same exact tick as `step`, from any state, for nets in which nearly every neuron is 0.
/// A rough sum in doubles, with a bound on its error, shows most of them to stay so.
class SparseStepper {
public:
    explicit SparseStepper(const Net& net);

    SparseState step(const SparseState& state, std::span<const Rational> inputs);

private:
    struct RoughForm {
        double bias = 0;
        /// Each term's slot and weight.
        std::vector<std::pair<std::size_t, double>> terms;
    };

    void set(std::size_t slot, const Rational& value);
    bool may_be_positive(const RoughForm& form) const;

    const Net& net_;
    std::vector<RoughForm> neurons_;
    /// By slot. A rough value is 0 only if the exact one is.
    std::vector<Rational> values_;
    std::vector<double> rough_;
};

}  // namespace satlin
