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

/// The words that a check of space is about.
struct Words {
    /// Asks for every word of up to this length, in place of the budget's cells.
    std::optional<std::uint64_t> longest;
    /// For a net on lines that is no compiled machine's: its letters, if they are not just
    /// numbered, and its own word, if it has one.
    std::vector<std::string> letters;
    Word own;
};

/// Checks that truncating every neuron to `bits` fraction bits never changes one, within the
/// budget's cells and ticks if it has any. That is `bounded` unless the bits also do for the net's
/// own run, if it has one: if it has no inputs, or is given a word.
BitsResult check_bits(const Net& net, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {},
                      const Words& words = {});

/// The same for every word. Ticks alone stand for the cells that they can fill from the compiled
/// word, as they do in a Plan.
BitsResult check_bits(const CompiledMachine& compiled, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {},
                      const Words& words = {});

/// Checks that no word of up to `words.longest` symbols outgrows the cells of a plan for `net`,
/// and is `bounded` if one does. `machine` is null for a net that is no compiled machine's.
CheckResult check_cells(const Plan& plan, const CompiledMachine* machine, const Words& words,
                        const CheckLimits& limits = {});

}  // namespace satlin
