#include "satlin/vector/interpreter.hpp"

#include <algorithm>

namespace satlin {

VectorInterpreter::VectorInterpreter(VectorProgram program, const Integer& input)
    : program_(std::move(program)),
      longest_(std::max(register_bits(input), program_.constant_bits())) {
    program_.validate();
    program_.require_room(longest_);
    state_.registers.resize(program_.registers.size());
    state_.registers.front() = input;
}

Integer VectorInterpreter::result_of(const VectorInstruction& instruction) const {
    const Integer& left = state_.value(instruction.left);
    const Integer& right = state_.value(instruction.right);
    if (instruction.op == VectorOp::bitwise_and) return left & right;
    if (instruction.op == VectorOp::bitwise_or) return left | right;
    if (instruction.op == VectorOp::bitwise_xor) return left ^ right;
    if (left == 0 || right <= 0) return left;
    if (instruction.op == VectorOp::shift_right) {
        return left >> std::min(right, Integer(longest_)).get_ui();
    }
    program_.require_room(shifted_bits(left, right));
    return left << right.get_ui();
}

void VectorInterpreter::step() {
    if (halted()) return;
    const VectorInstruction& instruction = program_.instructions[state_.next];
    if (instruction.is_jump()) {
        const bool is_zero = state_.value(instruction.left) == 0;
        const bool jumps = is_zero == (instruction.op == VectorOp::jump_if_zero);
        state_.next = jumps ? instruction.target : state_.next + 1;
    } else {
        Integer& target = state_.registers[instruction.target];
        target = result_of(instruction);
        longest_ = std::max(longest_, register_bits(target));
        ++state_.next;
    }
    ++state_.steps;
}

void VectorInterpreter::run(std::uint64_t steps) {
    for (; steps > 0 && !halted(); --steps) step();
}

}  // namespace satlin
