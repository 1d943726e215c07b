#pragma once

#include "satlin/construct/compile.hpp"
#include "satlin/net/stack_code.hpp"

namespace satlin::proof {

/// A range of what may be on top of a stack, in order of value: 0 stands for an empty stack, and
/// s + 1 for symbol s.
struct Tops {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    auto operator<=>(const Tops&) const = default;
};

/// How a construction writes one of the machine's stacks as a number, whether a symbol is one
/// digit or a block: the empty stack is 0, and code(a w) = offsets[a] + scale * code(w).
struct TailCode {
    /// Measures the code from the encoding's start states.
    TailCode(const CompiledMachine& compiled, std::size_t stack);
    /// Each symbol is one of `blocks`, which ascend and are of one length.
    TailCode(const Net& net, const StackClaim& claim, const std::vector<Digits>& blocks);

    std::vector<Rational> offsets;
    Rational scale;
    /// No stack's code is above this.
    Rational most;
    /// Every top. It leaves out the empty stack if that has the same code as endless blanks.
    Tops all;
    /// The neurons that may hold the stack.
    std::vector<std::size_t> copies;

    Rational value(const Word& word) const;
    /// Nothing if the value is no word's code.
    std::optional<Word> word(const Rational& value) const;
    /// The least interval that holds the codes of all stacks with these tops.
    Range hull(Tops tops) const;
    /// Splits the tops at the widest gap between their codes.
    std::pair<Tops, Tops> halves(Tops tops) const;
    /// The tops that the other neurons cannot tell from `top` while `holder` has the stack.
    Tops alike(std::uint32_t top, std::size_t holder) const;
    /// A stack with one of these tops, whose code is not 0 if possible.
    Word example(Tops tops) const;
    /// The sum of the copies.
    Rational held_in(const State& state) const;
    bool is_compact() const { return top_digits_.empty(); }

private:
    /// Works out the rest from `offsets` and `scale`.
    void complete(const Net& net, const StackClaim& claim);

    std::uint32_t base_ = 2;
    /// Each symbol's digits.
    std::vector<Digits> blocks_;
    /// The copy whose top symbol a compact net has read into its control.
    std::optional<std::size_t> to_pop_;
    /// For the paper's nets, whose flags show a stack's top digit: that digit, by top.
    std::vector<Integer> top_digits_;
};

/// How many symbols one of a machine's stacks, or halves of a tape, can hold.
std::uint32_t symbols_on(const Machine& machine, std::size_t stack);

/// The code in which each digit is a symbol. Without `has_zero`, the digit 0 means an empty stack.
TailCode digit_code(const Net& net, const StackClaim& claim, bool has_zero);

std::vector<TailCode> tail_codes(const CompiledMachine& compiled);

/// For each neuron, the stack that it may hold.
std::vector<std::optional<std::size_t>> stack_of_each_neuron(const Net& net,
                                                             const std::vector<TailCode>& codes);

/// The machine's symbols as the encoding numbers them.
std::vector<Word> as_encoded(const CompiledMachine& compiled, std::vector<Word> stacks);

/// What a case knows of a stack as it was at the start of the step.
class Known {
public:
    Known(const TailCode& code, Tops top) : Known(code, {}, top) {}
    Known(const TailCode& code, const Word& prefix, Tops next);

    const Word& prefix() const { return prefix_; }
    /// What follows the prefix: the end, or else one of several tops.
    Tops next() const { return next_; }
    bool ended() const { return next_.last == 0; }
    /// The least interval that holds the whole stack's code.
    const Range& bounds() const { return bounds_; }
    bool is_point() const { return bounds_.low == bounds_.high; }
    /// The stack's code is floor() + unit() * the code of what follows the prefix.
    const Rational& floor() const { return floor_; }
    const Rational& unit() const { return unit_; }
    /// The side taken at each split. A case lies inside any other whose turns are a prefix of its.
    const std::string& turns() const { return turns_; }
    Word example() const;

    /// Keeps the lower half of `next`, and returns the upper. The stack must not have ended.
    Known split();

private:
    void narrow(Tops tops);

    const TailCode* code_;
    Word prefix_;
    Tops next_;
    Rational floor_ = 0;
    Rational unit_ = 1;
    Range bounds_;
    std::string turns_;
};

}  // namespace satlin::proof
