#pragma once

#include <algorithm>

#include "satlin/precision/plan.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

/// The exact plan if it `lasts` as long as asked and is no wider, and otherwise the rounded one.
template <typename MakeRounded>
Plan narrower_plan(Plan exact, bool lasts, const MakeRounded& make_rounded) {
    const auto widest = [](const Plan& plan) {
        return std::ranges::max_element(plan.neurons, {}, &NeuronPlan::bits)->bits();
    };
    try {
        Plan rounded = make_rounded();
        if (!lasts || widest(rounded) < widest(exact)) return rounded;
    } catch (const UnmetError&) {
        if (!lasts) throw;
    }
    return exact;
}

}  // namespace satlin
