#pragma once

#include "verify/machine/rules.hpp"

namespace satlin::proof {

/// Counts ticks as the steps of a binary counter on two stacks. `high` holds the number, with its
/// low bit on top and no 0 at the bottom. `low` has a mark for each bit that a carry has passed. At
/// zero both are empty and the mode is `carry`. `down` undoes `up`, and `up` never gives zero.
///
/// It is written apart from the net's own timer, so that the proof does not trust that.
class StepCounter {
public:
    enum Mode : std::uint8_t { carry, write, back };

    StepCounter(SymbolicMachine& stacks, Outcome& at, std::size_t low, std::uint32_t& mode)
        : stacks_(stacks), at_(at), low_(low), high_(low + 1), mode_(mode) {}

    bool is_zero() { return mode_ == carry && !has(low_) && !has(high_); }

    void up() {
        if (mode_ == write) {
            push(high_, 1);
            mode_ = back;
        } else if (mode_ == carry) {
            stacks_.pop(at_, high_) == 1U ? push(low_, 0) : void(mode_ = write);
        } else {
            stacks_.pop(at_, low_) ? push(high_, 0) : void(mode_ = carry);
        }
    }

    /// Returns false from a state that `up` never gives.
    bool down() {
        if (mode_ == write) {
            if (has(high_)) push(high_, 0);
            mode_ = carry;
        } else if (mode_ == carry) {
            stacks_.pop(at_, low_) ? push(high_, 1) : void(mode_ = back);
        } else {
            if (!has(high_)) return false;
            stacks_.pop(at_, high_) == 0U ? push(low_, 0) : void(mode_ = write);
        }
        return true;
    }

private:
    bool has(std::size_t stack) { return stacks_.peek(at_, stack).has_value(); }
    void push(std::size_t stack, Symbol bit) { at_.piles[stack].pushed.push_back(bit); }

    SymbolicMachine& stacks_;
    Outcome& at_;
    std::size_t low_;
    std::size_t high_;
    std::uint32_t& mode_;
};

}  // namespace satlin::proof
