#pragma once

#include <Eigen/Core>

#include "analysis/error/system.hpp"

namespace satlin::error_bounds {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Eigen::Index;

/// The weights from `slots` to `neurons`, each within a rounding of the true one.
inline Matrix weights_between(const FlatRows& rows, const std::vector<std::size_t>& neurons,
                              const std::vector<std::size_t>& slots) {
    std::vector<Index> columns(rows.net().slots(), -1);
    for (Index j = 0; j < std::ssize(slots); ++j) columns[slots[j]] = j;
    Matrix weights = Matrix::Zero(std::ssize(neurons), std::ssize(slots));
    for (Index i = 0; i < weights.rows(); ++i) {
        for (const auto& [slot, weight] : rows[neurons[i]].entries) {
            if (columns[slot] >= 0) weights(i, columns[slot]) = weight;
        }
    }
    return weights;
}

inline Matrix weights_among(const FlatRows& rows, const std::vector<std::size_t>& neurons) {
    std::vector<std::size_t> slots = neurons;
    for (std::size_t& slot : slots) slot = rows.net().slot(neuron_signal(slot));
    return weights_between(rows, neurons, slots);
}

/// An ErrorSystem with each slope at the middle of its range: a(t) = middle * (a + w)(t - 1) +
/// d(t), where |w| <= |a| on the `clamped` neurons and w is 0 elsewhere.
struct Centred {
    Matrix middle;
    std::vector<Index> clamped;

    explicit Centred(const ErrorSystem& system)
        : middle(weights_among(system.rows, system.neurons)) {
        for (Index j = 0; j < middle.cols(); ++j) {
            if (system.slopes[j] == Slope::zero) middle.col(j).setZero();
            if (system.slopes[j] != Slope::any || middle.col(j).isZero(0)) continue;
            middle.col(j) /= 2;
            clamped.push_back(j);
        }
    }
};

}  // namespace satlin::error_bounds
