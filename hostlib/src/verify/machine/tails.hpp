#pragma once

#include "satlin/construct/compile.hpp"
#include "satlin/net/stack_code.hpp"

namespace satlin::proof {

/// What may come next on a stack, in order of value: 0 is its end, and s + 1 is symbol s.
struct Cells {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    auto operator<=>(const Cells&) const = default;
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
    /// Without the end where that has the same code as endless blanks.
    Cells all;
    /// The neurons that may hold the stack.
    std::vector<std::size_t> copies;

    Rational value(const Word& word) const;
    /// Nothing if the value is no word's code.
    std::optional<Word> word(const Rational& value) const;
    /// The hull of the codes of the stacks that start in `cells`.
    Range hull(Cells cells) const;
    /// The two sides of the widest gap.
    std::pair<Cells, Cells> halves(Cells cells) const;
    /// The cells that the other neurons do not tell from `cell` while `holder` has the stack.
    Cells alike(std::uint32_t cell, std::size_t holder) const;
    /// A stack that starts in `cells`, and whose code is not 0 if that can be.
    Word example(Cells cells) const;
    /// The sum of the copies.
    Rational held_in(const State& state) const;

private:
    /// Works out the rest from `offsets` and `scale`.
    void complete(const Net& net, const StackClaim& claim);

    std::uint32_t base_ = 2;
    /// Each symbol's digits.
    std::vector<Digits> blocks_;
    /// The copy whose top symbol a compact net has read into its control.
    std::optional<std::size_t> to_pop_;
    /// For the paper's nets, whose flags show a stack's top digit: that digit, by cell.
    std::vector<Integer> top_digits_;
};

/// How many symbols one of a machine's stacks, or halves of a tape, can hold.
std::uint32_t symbols_on(const Machine& machine, std::size_t stack);

/// Each digit is a symbol. Without `has_zero`, a 0 is not one, but what an empty stack reads as.
TailCode digit_code(const Net& net, const StackClaim& claim, bool has_zero);

std::vector<TailCode> tail_codes(const CompiledMachine& compiled);

/// The machine's symbols as the encoding numbers them.
std::vector<Word> as_encoded(const CompiledMachine& compiled, std::vector<Word> stacks);

/// What a case knows of a stack as it was at the start of the step.
class Known {
public:
    Known(const TailCode& code, Cells top) : Known(code, {}, top) {}
    Known(const TailCode& code, const Word& prefix, Cells next);

    const Word& prefix() const { return prefix_; }
    /// What follows the prefix: the end, or else one of several cells.
    Cells next() const { return next_; }
    bool ended() const { return next_.last == 0; }
    /// The hull of the whole stack's code.
    const Range& bounds() const { return bounds_; }
    bool is_point() const { return bounds_.low == bounds_.high; }
    /// The stack's code is floor() + unit() * the code of what follows the prefix.
    const Rational& floor() const { return floor_; }
    const Rational& unit() const { return unit_; }
    /// The side taken at each split. A case lies inside another if that one's turns begin its own.
    const std::string& turns() const { return turns_; }
    Word example() const;

    /// Keeps the lower half of `next`, and returns the upper. The stack must not have ended.
    Known split();

private:
    void narrow(Cells cells);

    const TailCode* code_;
    Word prefix_;
    Cells next_;
    Rational floor_ = 0;
    Rational unit_ = 1;
    Range bounds_;
    std::string turns_;
};

}  // namespace satlin::proof
