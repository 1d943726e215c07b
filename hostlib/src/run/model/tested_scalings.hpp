#pragma once

#include "analysis/model/wiring.hpp"

namespace satlin::models {

/// How scalings are fitted to the sums seen on data.
struct Fit {
    /// A sum's range gets this share of its width more on each side.
    double margin = 0.125;
    /// At 0, proved ranges are taken where they cost at most a bit, since they need no watchers.
    /// Otherwise ranges are as narrow as the data allows, and each variant rounds a little
    /// differently.
    int variant = 0;
    /// An output keeps its proved range if that is at most this wide.
    double output_width = 0;
};

/// All of these are by unit.
std::vector<Scaling> tested_scalings(const Model& model,
                                     const std::vector<error_bounds::Span>& seen,
                                     const std::vector<error_bounds::Span>& proved, const Fit& fit);

/// Adds a watcher for each clamp that the model lacks and a sum may reach, and an output that
/// remembers if any rose.
Model with_watchers(Model model, const std::vector<Scaling>& scalings,
                    const std::vector<error_bounds::Span>& proved);

}  // namespace satlin::models
