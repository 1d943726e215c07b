#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// Something that a linear form can read: an index into one of the net's three lists.
struct Signal {
    enum class Kind : std::uint8_t { input, neuron, let };

    Kind kind = Kind::neuron;
    std::uint32_t index = 0;

    auto operator<=>(const Signal&) const = default;
};

struct Term {
    Signal source;
    Rational weight;

    bool operator==(const Term&) const = default;
};

/// bias + sum of weight * source. Signals, integers and rationals convert to forms, so that
/// `q / 4 + D / 2 + V - 1` is one. Floating-point numbers do not: weights are exact.
struct Form {
    Rational bias;
    std::vector<Term> terms;

    Form() = default;
    Form(Signal source) : terms{{source, 1}} {}
    Form(std::integral auto constant) : bias(constant) {}
    template <typename Kind, typename Expression>
    Form(const __gmp_expr<Kind, Expression>& constant) : bias(constant) {}

    Form& operator+=(const Form& other);
    Form& operator-=(const Form& other);
    Form& operator*=(const Rational& factor);
    bool operator==(const Form&) const = default;

    /// Sorts the terms by source, merges repeats and drops zeros. Forms in a Net are like this.
    void normalise();
};

Form operator+(Form left, const Form& right);
Form operator-(Form left, const Form& right);
Form operator-(Form form);
Form operator*(const Rational& factor, Form form);
Form operator/(Form form, const Rational& divisor);

}  // namespace satlin
