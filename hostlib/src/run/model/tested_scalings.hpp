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

/// Scalings for the ranges that were `seen` on data, narrowed by those that are `proved`. All three
/// are by unit.
std::vector<Scaling> tested_scalings(const Model& model,
                                     const std::vector<error_bounds::Span>& seen,
                                     const std::vector<error_bounds::Span>& proved, const Fit& fit);

/// A watcher is a unit that rises from 0 to 1 when a sum reaches a clamp that the net has and the
/// model lacks. This adds one for each such clamp that a sum may reach, and the output `saturated`,
/// which remembers whether any watcher has risen.
Model with_watchers(Model model, const std::vector<Scaling>& scalings,
                    const std::vector<error_bounds::Span>& proved);

}  // namespace satlin::models
