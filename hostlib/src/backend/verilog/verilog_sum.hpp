#pragma once

#include <functional>
#include <span>
#include <string>

#include "ir/datapath/logic.hpp"

namespace satlin::verilog {

/// `value` modulo 2^width, which is not negative.
Integer low_bits(Integer value, Bits width);

/// An expression of `width` bits for `value << shift`, which must fit and not be negative.
std::string constant(const Integer& value, Bits width, Bits shift = 0);

/// An expression for a sum, product or AND, modulo 2^width, that starts on a new line.
std::string sum_expression(const Datapath& datapath, const Sum& sum,
                           const std::function<std::string(Signal)>& name_of);

/// A signed expression of `width` bits for an operand of a product, a quotient or an AND.
std::string operand_expression(const std::string& name, const Format& format, Bits shift,
                               Bits width);

/// An expression for the sum's bits, that starts on a new line.
std::string logic_expression(const SumLogic& logic,
                             const std::function<std::string(const StateBit&)>& name_of);

/// The parts in lines of about 100 columns, with the separator after each but the last.
std::string wrapped(std::span<const std::string> parts, std::string_view separator);

/// The parts joined by a commutative operator, in lines and in groups, since tools limit both a
/// line's length and an expression's depth. `none` stands for an empty list.
std::string joined(std::vector<std::string> parts, std::string_view separator,
                   std::string_view none);

inline std::string any_of(std::vector<std::string> signals) {
    return joined(std::move(signals), " |", "1'b0");
}

}  // namespace satlin::verilog
