#pragma once

#include "satlin/precision/plan.hpp"

namespace satlin {

/// Such as "2 bits a cell", or "none".
std::string growth_text(const NeuronPlan& neuron);

/// Why the width is enough, and whether the clamp is needed.
std::string reason_text(const NeuronPlan& neuron);

/// The cells and ticks that a plan's widths are proved for. Each is empty if it does not matter.
struct Conditions {
    std::optional<std::uint64_t> cells;
    std::optional<std::uint64_t> ticks;
};

Conditions conditions_of(const Plan& plan);

/// Whether some neuron's width grows in this way.
bool some_grow(const Plan& plan, Growth growth);

}  // namespace satlin
