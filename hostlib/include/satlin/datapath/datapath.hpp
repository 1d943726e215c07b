#pragma once

#include "satlin/net/stack_code.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

struct CurveTable;

/// An integer of `width` bits that stands for itself times 2^-fraction.
struct Format {
    Bits width = 1;
    Bits fraction = 0;
    /// Two's complement.
    bool is_signed = false;
};

/// (multiplier * source) << shift, where the multiplier is odd and the shift is not negative.
struct Addend {
    Signal source;
    Integer multiplier;
    Bits shift = 0;
};

/// (constant << constant_shift) + the addends. The total always fits the format, so a back end
/// may add modulo 2^width or any larger power of two.
struct Sum {
    Format format;
    Integer constant;
    Bits constant_shift = 0;
    std::vector<Addend> addends;
    /// A let with operands has them as two addends with multiplier 1. An AND's shifts are to the
    /// right, and so negative. A quotient is rounded towards zero. A product's total is that of its
    /// operands plus the constant, which is half of its result's last place if it is rounded.
    Operation operation = Operation::sum;
    /// Of a quotient's remainder.
    LowBits low_bits = LowBits::zero;
    /// Of a let, as its readers see it. It is `format` unless the let is one of these:
    /// - a product that is rounded: the total, less its low bits;
    /// - a clamp: min(max(total, 0), 1), less its low bits. The total is as a register's sum;
    /// - a curve: the table's code for the total, which has at least the argument's fraction bits.
    /// Clamps and curves are unsigned, with one integer bit.
    Format result;
    /// Curves of one function and width share theirs.
    std::shared_ptr<const CurveTable> table;
};

/// What a tail does in a tick in which a copy takes over its stack.
enum class TailMove : std::uint8_t {
    none,
    spill,  ///< The digit just below the register's last place is pushed on the tail.
    fill  ///< The tail's top digit is popped into the register's last digit, which the sum left 0.
};

/// The part of a register that holds the top of a stack. It adds one bit of state, `live`: the
/// neuron's exact value is the register plus, if live, the tail's digits after its last place.
///
///     carried = (some feeder is live) and sum >= 0
///     live'   = carried or (restarts and sum > 0)
///
/// At most one copy of a tail is live. The one that is carried moves the tail; if none is, the
/// tail is emptied.
struct Copy {
    std::size_t tail = 0;
    TailMove move = TailMove::none;
    /// Registers, all copies of the same tail.
    std::vector<std::size_t> feeders;
    bool restarts = false;
    bool initially_live = false;
};

/// A neuron: register' = min(max(sum, 0), 1), cut to the register's format.
/// The sum is signed, has an integer bit besides its sign, and has at least the register's
/// fraction bits, and a digit more if it spills. A register with no integer bit never sees a sum
/// of 1 or more.
struct Register {
    /// Unsigned.
    Format format;
    Sum sum;
    /// A spilled digit is not among the low bits.
    LowBits low_bits = LowBits::zero;
    /// The register's value at reset, which leaves out the tail.
    Rational init;
    std::optional<Copy> copy;
};

/// The digits of a stack below its window, kept in RAM. An empty tail fills zeros, and a zero
/// spilled on it is not stored. Any other spill on a full tail is out of space.
struct Tail {
    std::string name;
    Bits digit_bits = 1;
    /// This many of every digit's low bits are 0 and need no storage.
    Bits zero_bits = 0;
    /// In digits; at least 1.
    std::uint64_t capacity = 1;
    /// The contents at reset, top first.
    Digits init;
};

/// The one definition of fixed-point behaviour, which back ends print or execute. Its lists run
/// parallel to the net's. All registers change at once in a tick. No tick is taken while the halt
/// register is 1; a tick that is out of space, or has a zero denominator, changes nothing, and none
/// follows it until reset.
struct Datapath {
    /// The source of names, equations, outputs and the halt neuron.
    std::shared_ptr<const Plan> plan;
    /// Unsigned, with an integer bit. Values outside the plan's input range are not allowed.
    std::vector<Format> inputs;
    std::vector<Sum> lets;
    std::vector<Register> registers;
    std::vector<Tail> tails;

    const Net& net() const { return plan->net; }
    const Format& format(Signal signal) const;
    /// The width of the widest sum.
    Bits widest_sum() const;
};

enum class Layout : std::uint8_t {
    windowed,  ///< Proved stacks keep a window in the neurons and the rest in tails,
               ///< unless an output holds one.
    flat       ///< Every neuron is a register of its full width.
};

Datapath lower(Plan plan, Layout layout = Layout::windowed);

}  // namespace satlin
