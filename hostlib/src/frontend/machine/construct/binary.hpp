#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// A program as a total machine on binary stacks. Node i is state i, and each symbol is a block
/// of bits, high bit on top. A stack with a bottom needs no block for its 0.
struct BinaryProgram {
    StackMachine machine;
    std::uint64_t steps_per_move = 1;
};

/// The program may have no port but the guess line.
BinaryProgram to_binary(const StackProgram& program);

/// A construction for the program's binary machine, with the program's own encoding and steps.
Construction through_blocks(const StackProgram& program, std::uint64_t steps_per_move,
                            Construction binary);

/// A rule that applies whatever the stacks hold, and keeps them as they are.
inline StackRule idle_rule(StateId from, StateId to, std::size_t stacks) {
    return {from, std::vector<std::optional<Top>>(stacks), {}, {stacks, StackOp::keep}, to};
}

/// A machine that always has a rule to apply, and the state that each added state stands for.
struct TotalMachine {
    StackMachine machine;
    std::vector<StateId> stuck_in;
};

/// Where `machine` would be stuck, the result takes one more step, to an added halting state.
TotalMachine make_total(StackMachine machine);

}  // namespace satlin
