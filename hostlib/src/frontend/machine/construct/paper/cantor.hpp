#pragma once

#include "frontend/machine/construct/paper/control.hpp"

namespace satlin::paper {

/// A binary stack as a number in [0, 1) with gaps. The default is Equation 4.
struct CantorCode {
    std::uint32_t base = 4;
    /// The digits for 0 and for 1.
    std::uint32_t zero = 1;
    std::uint32_t one = 3;

    std::uint32_t gap() const { return one - zero; }

    /// At least 1 if the top is 1, and otherwise at most 0.
    Form top(const Form& q) const { return base * q - (one - 1); }
    /// At least 1 if the stack is not empty, and otherwise at most 0.
    Form nonempty(const Form& q) const { return base * q - (zero - 1); }

    Form pushed(const Form& q, const Form& bit) const { return (q + gap() * bit + zero) / base; }
    /// Negative for an empty stack, which the clamp turns into an empty stack again.
    Form popped(const Form& q, const Form& top_bit) const {
        return base * q - gap() * top_bit - zero;
    }
    /// The paper's next-q.
    PerOp<Form> next(const Form& q, const Form& top_bit) const {
        return {q, pushed(q, 0), pushed(q, 1), popped(q, top_bit)};
    }
};

}  // namespace satlin::paper
