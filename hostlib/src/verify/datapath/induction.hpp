#pragma once

#include <functional>

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

struct Invariant {
    /// How many sets of states the invariant is the union of.
    std::size_t cases = 0;
    /// A tick is refused only if a stack would have more digits than this.
    std::uint64_t cells = 0;
};

/// Calls its second argument with initial states, at least one for each value that the stacks' top
/// `digits` can have at the start.
using Starts = std::function<void(std::uint32_t digits, const std::function<void(const State&)>&)>;

/// Proves that a well-formed Datapath, started equal to a dyadic net, stays so and overflows no
/// sum. Both are stepped over stacks whose deep digits are unknowns, until no new case turns up. It
/// starts from the net's initial state and, if there are no tails, from any `starts`. Throws Gap,
/// also when the time is up.
Invariant prove_by_induction(const Net& net, const Datapath& datapath, std::size_t most_cases,
                             const CheckLimits& limits, const Starts& starts = {});

}  // namespace satlin::checking
