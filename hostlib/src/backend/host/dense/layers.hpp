#pragma once

#include "backend/host/dense/kernels.hpp"
#include "backend/host/dense/rows.hpp"

namespace satlin::host {

using Neurons = std::vector<std::size_t>;

/// By neuron, the ticks whose result reaches an output at the end.
std::vector<Phases> needed_phases(const Net& net, const std::vector<DenseRow>& rows);

struct Layers {
    /// In each, the rows read much the same sources.
    std::vector<Neurons> thick;
    /// The rows that are quicker term by term.
    Neurons thin;
};

Layers find_layers(const std::vector<DenseRow>& rows, const std::vector<Phases>& needed);

}  // namespace satlin::host
