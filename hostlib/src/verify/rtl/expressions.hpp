#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

// The miter's Verilog expressions.

/// `value` modulo 2^width.
std::string literal(const Integer& value, Bits width);

/// The OR of any number of terms.
std::string either(const std::vector<std::string>& terms);

std::string wire_of(Signal signal);

/// The sum modulo 2^width, as the Datapath allows. A SAT solver cannot show that two wide adder
/// trees of different shapes are equal, so the terms come in the order that emitted arrays use.
std::string sum_text(const Datapath& datapath, const Sum& sum);

/// Defines NAME, the result of a clamp, a curve or a rounded product, from NAME_total.
std::string result_wires(const Sum& let, const std::string& name);

/// Defines NAME by long division, with NAME_bottom for the denominator's magnitude and NAME_rest0
/// for the remainder. Yosys takes seconds to turn even a small `/` into gates.
std::string quotient_wires(const Datapath& datapath, const Sum& let, const std::string& name);

}  // namespace satlin::checking
