#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::checking {

// The miter's Verilog expressions.

/// `value` modulo 2^width.
std::string literal(Integer value, Bits width);

/// The OR of any number of terms.
std::string either(const std::vector<std::string>& terms);

std::string wire_of(Signal signal);

/// The sum modulo 2^width, as the Datapath allows. A SAT solver cannot show that two wide adder
/// trees of different shapes are equal, so the terms come in the order that emitted arrays use.
std::string sum_text(const Datapath& datapath, const Sum& sum);

/// Of a let that is not a sum: signed, shifted, and wide enough for the result.
std::pair<std::string, std::string> operand_texts(const Datapath& datapath, const Sum& let);

}  // namespace satlin::checking
