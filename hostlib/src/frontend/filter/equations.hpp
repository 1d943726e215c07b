#pragma once

#include <map>

#include "satlin/model/model.hpp"

namespace satlin {

/// What a model's equations say that a net cannot: the limits of each let that is a clamp, and the
/// initial value of each neuron.
using UnitDetails = std::map<Signal, Unit>;

/// The model whose equations were read as this net. Its errors are bare causes.
Model model_of(const Net& net, const UnitDetails& details);

}  // namespace satlin
