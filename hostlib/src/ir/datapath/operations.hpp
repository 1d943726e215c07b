#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// Holds the result of an operation other than a sum, also if a quotient is cut short. The right
/// operand is a multiple of 2^-right_places.
Range range_of(Operation operation, const Range& left, const Range& right, Bits right_places);

/// Whether a tick can be refused for a zero denominator.
bool has_quotient(const Datapath& datapath);

/// Whether a let's total is that of its addends, as a sum's, a clamp's and a curve's are.
inline bool adds_up(const Sum& let) {
    return let.operation == Operation::sum || let.operation >= Operation::clamp;
}

/// Whether a let's readers see something other than its total.
inline bool has_own_result(const Sum& let) {
    return let.operation >= Operation::clamp || let.result.fraction != let.format.fraction;
}

/// The fraction bits of a let's total that its result depends on.
Bits kept_fraction(const Sum& let);

/// Whether a signal is sure to lie in [0, 1]: an input, a register, a clamp, a curve, or a product
/// of two of those.
bool is_at_most_one(const Datapath& datapath, Signal signal);

/// What an addend multiplies its source's value by.
Rational weight_of(const Datapath& datapath, const Sum& sum, const Addend& addend);

/// The clamp or curve whose result a register takes as it is, if that is all that it does.
std::optional<Signal> copied_let(const Datapath& datapath, const Register& neuron);

/// The curves' tables, each once, in the order of their first use.
std::vector<const CurveTable*> tables_of(const Datapath& datapath);

/// The bits, with a sign, that hold each coefficient from `power` up, and each value that Horner's
/// rule makes of them.
Bits horner_bits(const CurveTable& table, int power);

}  // namespace satlin
