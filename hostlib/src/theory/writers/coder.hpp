#pragma once

#include <functional>

#include "satlin/machine/machine.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin::writers {

/// A register, which holds an integer of any size. It must be written before it is read.
struct Reg {
    std::size_t index = 0;
};

/// A register or a constant, shifted and then perhaps inverted. `~x` is -x - 1.
struct Operand {
    Operand(Reg source) : reg(source) {}
    Operand(Integer value) : constant(std::move(value)) {}
    Operand(int value) : constant(value) {}

    std::optional<Reg> reg;
    Integer constant;
    /// To the left. A negative shift rounds down.
    Bits shift = 0;
    bool is_inverted = false;

    friend Operand operator<<(Operand operand, Bits places) {
        operand.shift += places;
        return operand;
    }
    friend Operand operator>>(Operand operand, Bits places) {
        return std::move(operand) << -places;
    }
    friend Operand operator~(Operand operand) {
        operand.is_inverted = !operand.is_inverted;
        return operand;
    }
};

inline Operand operator<<(Reg reg, Bits places) {
    return Operand(reg) << places;
}

inline Operand operator>>(Reg reg, Bits places) {
    return Operand(reg) >> places;
}

inline Operand operator~(Reg reg) {
    return ~Operand(reg);
}

enum class Update : std::uint8_t { copy, add, mask };
enum class Test : std::uint8_t { zero, negative, odd };

/// The ways to stop with no digits to show.
enum class Stop : std::uint8_t { accept, reject, out_of_space, zero_denominator, out_of_range };
inline constexpr const char* stop_names[] = {"accept", "reject", "out_of_space", "zero_denominator",
                                             "out_of_range"};

/// Takes a program on registers, an instruction a call, and writes it for one kind of machine.
class Coder {
public:
    using Label = std::size_t;
    using Body = std::function<void()>;

    virtual ~Coder() = default;

    virtual Reg add_register(const std::string& name) = 0;
    virtual Label label() = 0;
    virtual void place(Label label) = 0;
    virtual void jump(Label label) = 0;
    virtual void jump_if(Test test, const Operand& operand, bool holds, Label label) = 0;

    virtual void update(Update how, Reg target, const Operand& operand) = 0;
    /// In these three, only the target of a shift may be negative. A factor or a divisor may be
    /// overwritten.
    virtual void shift(Reg target, Reg count, Move way) = 0;
    virtual void multiply(Reg target, Reg factor) = 0;
    virtual void divide(Reg target, Reg divisor, Reg remainder) = 0;
    /// Halves each of `all`, and takes 1 from `count`, as often as 2 divides `any`, which is
    /// overwritten.
    virtual void drop_zeros(Reg any, const std::vector<Reg>& all, Reg count) = 0;

    /// The input: a 1, and below it each letter's number, with the first lowest.
    virtual Reg word() = 0;
    /// Goes to the first letter. A program calls this before it takes one.
    virtual void rewind();
    /// Sets `target` to the next letter's entry in `values`, or to 0 past the word's end.
    virtual void take_letter(Reg target, const std::vector<Integer>& values);
    /// Doubles `target`, and adds the oracle's next symbol. `tally` starts at -1.
    virtual void ask(Reg target, Reg tally) = 0;

    virtual void stop(Stop how) = 0;
    /// Stops with the digits that lie below the register's highest 1.
    virtual void answer(Reg digits) = 0;

    void copy(Reg target, const Operand& operand) { update(Update::copy, target, operand); }
    void add(Reg target, const Operand& operand) { update(Update::add, target, operand); }
    void mask(Reg target, const Operand& operand) { update(Update::mask, target, operand); }
    void negate(Reg target);
    /// A label for the next instruction.
    Label here();
    /// Does `body` once, or again and again, if the test's result is `holds`.
    void when(Test test, const Operand& operand, bool holds, const Body& body);
    void repeat(Test test, const Operand& operand, bool holds, const Body& body);
    /// The same register for the same name.
    Reg scratch(const std::string& name);

private:
    std::vector<std::pair<std::string, Reg>> scratch_;
};

}  // namespace satlin::writers
