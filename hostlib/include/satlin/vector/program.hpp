#pragma once

#include <optional>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"

namespace satlin {

inline constexpr std::size_t max_vector_instructions = 100'000;
/// A net's right shift multiplies two values of a register's length.
inline constexpr Bits max_register_bits = max_value_bits / 2;
/// The limit on all registers together.
inline constexpr Bits max_vector_memory_bits = Bits{1} << 31;

/// A copy is an `or` with 0, `not` is an `xor` with -1, and `goto` is a test of the constant 0.
enum class VectorOp : std::uint8_t {
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    shift_left,  ///< A count below 1 leaves the value as it is, in both directions.
    shift_right,
    jump_if_zero,
    jump_unless_zero
};

struct VectorOperand {
    /// A register, or else the operand is `constant`.
    std::optional<std::size_t> source;
    Integer constant;
};

/// target := left op right, or a jump to `target` that tests `left`.
struct VectorInstruction {
    VectorOp op = VectorOp::bitwise_or;
    /// A register, or for a jump an instruction. A jump past the last instruction halts.
    std::size_t target = 0;
    VectorOperand left;
    VectorOperand right;
    /// The line in the program's text, or 0 if there is none.
    std::size_t line = 0;

    bool is_jump() const { return op >= VectorOp::jump_if_zero; }
    bool is_shift() const { return op == VectorOp::shift_left || op == VectorOp::shift_right; }
};

/// A vector machine of Pratt and Stockmeyer. A register is an integer of any size, read as its
/// bits in two's complement.
struct VectorProgram {
    /// The first takes the input and gives the result. The others start at 0.
    std::vector<std::string> registers{"V1"};
    std::vector<VectorInstruction> instructions;

    /// Throws InputError if an instruction names a register or a jump target that does not exist.
    void validate() const;
    /// The `register_bits` of the longest constant.
    Bits constant_bits() const;
    /// The most bits that a register of this program may have: a power of two.
    Bits most_bits() const;
    /// Throws LimitError if a register of this many bits would be longer than that.
    void require_room(const Integer& bits) const;
};

/// A program between two steps.
struct VectorState {
    /// The instruction that comes next.
    std::size_t next = 0;
    std::vector<Integer> registers;
    std::uint64_t steps = 0;

    const Integer& value(const VectorOperand& operand) const {
        return operand.source ? registers[*operand.source] : operand.constant;
    }
    bool operator==(const VectorState&) const = default;
};

/// The fewest bits that hold the value in two's complement, its sign included.
Bits register_bits(const Integer& value);

/// The same for `value` shifted left by `count`, without making that number.
Integer shifted_bits(const Integer& value, const Integer& count);

}  // namespace satlin
