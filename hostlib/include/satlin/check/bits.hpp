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
    /// For a net on lines that has no CompiledMachine: the names of its letters, which are
    /// otherwise numbered, and its own word, if it has one.
    std::vector<std::string> letters;
    Word own;
};

/// Checks that truncating every neuron to `bits` fraction bits never changes one, within the
/// budget's cells and ticks if it has any. A net that has no inputs, or is given a word, is also
/// run, and the verdict is only `bounded` if that run needs more.
BitsResult check_bits(const Net& net, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {},
                      const Words& words = {});

/// The same for every word of a machine. Ticks alone stand for the cells that they can fill from
/// the compiled word, as they do in a Plan. If the net's stacks cannot be proved, only the compiled
/// word is covered, and the verdict is at best `bounded`.
BitsResult check_bits(const CompiledMachine& compiled, Bits bits, const Budget& budget = {},
                      const CheckLimits& limits = {}, const Effort& effort = {},
                      const Words& words = {});

/// Checks that no word of up to `words.longest` symbols outgrows the cells of a plan for `net`,
/// and is `bounded` if one does. `machine` is null if the net has no CompiledMachine.
CheckResult check_cells(const Plan& plan, const CompiledMachine* machine, const Words& words,
                        const CheckLimits& limits = {});

}  // namespace satlin
