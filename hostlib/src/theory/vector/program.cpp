#include "satlin/vector/program.hpp"

#include <algorithm>
#include <bit>

#include "satlin/support/error.hpp"

namespace satlin {

void VectorProgram::validate() const {
    if (registers.empty()) throw InputError("a vector program needs a register for its input");
    const auto exists = [&](const VectorOperand& operand) {
        return operand.source.value_or(0) < registers.size();
    };
    for (std::size_t i = 0; i < instructions.size(); ++i) {
        const VectorInstruction& instruction = instructions[i];
        const std::size_t targets =
            instruction.is_jump() ? instructions.size() + 1 : registers.size();
        if (instruction.target >= targets || !exists(instruction.left) ||
            !exists(instruction.right)) {
            throw InputError("instruction {} names a register or a jump target that does not exist",
                             i);
        }
    }
}

Bits VectorProgram::constant_bits() const {
    Bits bits = 1;
    for (const VectorInstruction& instruction : instructions) {
        bits = std::max({bits, register_bits(instruction.left.constant),
                         register_bits(instruction.right.constant)});
    }
    return bits;
}

Bits VectorProgram::most_bits() const {
    const std::size_t share = max_vector_memory_bits / std::max<std::size_t>(registers.size(), 1);
    return std::min(max_register_bits, static_cast<Bits>(std::bit_floor(share)));
}

void VectorProgram::require_room(const Integer& bits) const {
    if (bits <= most_bits()) return;
    throw LimitError("a register would take {} bits, and this program's may have at most {}",
                     bits.fits_slong_p() ? bits.get_str() : "over 2^62", most_bits());
}

Bits register_bits(const Integer& value) {
    return 1 + (value < 0 ? bit_length(~value) : bit_length(value));
}

Integer shifted_bits(const Integer& value, const Integer& count) {
    const Integer bits = register_bits(value);
    return value != 0 && count > 0 ? Integer(bits + count) : bits;
}

}  // namespace satlin
