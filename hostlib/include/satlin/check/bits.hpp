#pragma once

#include "satlin/check/nets.hpp"
#include "satlin/construct/compile.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

inline constexpr Bits max_truncation_bits = Bits{1} << 24;

struct BitsResult : CheckResult {
    /// Space is counted in each stack's cells if the net has proved stacks, and otherwise in ticks.
    bool counts_cells = false;
    /// The largest space for which the bits are proved enough; `for_ever` if there is no limit.
    std::optional<std::uint64_t> enough;
    /// Whether it is proved that no shorter word fails or, for a net, no shorter signal.
    bool shortest = false;
};

/// Checks that truncating every neuron to `bits` fraction bits never changes one, within the
/// budget's cells and ticks if it has any.
BitsResult check_bits(const Net& net, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {});

/// The same for every word. Ticks alone stand for the cells that they can fill from the compiled
/// word, as they do in a Plan.
BitsResult check_bits(const CompiledMachine& compiled, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {});

}  // namespace satlin
