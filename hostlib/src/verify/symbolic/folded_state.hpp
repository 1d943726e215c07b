#pragma once

#include "satlin/datapath/datapath.hpp"
#include "verify/symbolic/algebra.hpp"

namespace satlin::symbolic {

/// What the Datapath holds between ticks, but for the tails' deeper digits.
struct Held {
    /// Each register's bits, in its own format.
    std::vector<Word> registers;
    /// By register; `low` for one that is not a copy.
    Word live;
    /// The ticks tried since reset, if there is a horizon.
    Word ticks;
    /// Why a tick was refused: it was past the horizon; an input was out of range.
    Word broken{low, low};
    /// By tail.
    std::vector<Word> tops;
    Word full;

    static Held at_reset(const Datapath& datapath);
    /// Any state in which each stack has one live copy at most, and no tick has been refused.
    static Held any(Algebra& algebra, const Datapath& datapath);
};

/// What a tick asks of a tail.
struct Move {
    Bit keep = low;
    Bit spill = low;
    Bit fill = low;
    Word digit;
};

/// A tick of the Datapath, as `take_sums` has it.
struct Outcome {
    Bit taken = low;
    Held next;
    std::vector<Move> moves;
    Bit halts = low;
    /// What the link before this one proves, and this one assumes. Each stack has at most one live
    /// copy; and the sum of each register that has no integer bit stays below 1.
    Bit one_copy = high;
    Word fits;
};

/// The next value of Held::broken.
Word broken_conditions(Algebra& algebra, const Datapath& datapath, const Held& held,
                       const std::vector<Word>& inputs);

/// The result is valid only where no condition is broken.
Outcome outcome_of(Algebra& algebra, const Datapath& datapath, const Held& held,
                   const std::vector<Word>& inputs);

}  // namespace satlin::symbolic
