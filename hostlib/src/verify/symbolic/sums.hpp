#pragma once

#include "satlin/datapath/datapath.hpp"
#include "verify/symbolic/algebra.hpp"

namespace satlin::symbolic {

/// Two ways to write a step of Horner's rule, which give the same number: c + ((p + h) >> n), where
/// h is half of the last place; and (2c + 1 + (p >> (n - 1))) >> 1.
enum class Rounding : std::uint8_t { adds_half, carries_in };

/// Each register's sum in a tick of the Datapath, as a signed word. The inputs and the registers
/// are unsigned words in their formats.
///
/// It promises the algebra what the Datapath does: that inputs are in range, that no register is
/// above 1, and that every total fits its format. Throws Gap for a quotient or an AND.
std::vector<Word> register_sums(Algebra& algebra, const Datapath& datapath,
                                const std::vector<Word>& inputs, const std::vector<Word>& registers,
                                Rounding rounding);

/// Whether a signed word with this many fraction bits is 1 or more.
Bit reaches_one(Algebra& algebra, const Word& total, Bits fraction);

/// min(max(total, 0), 1), cut to `kept` fraction bits, under an integer bit.
Word clamped(Algebra& algebra, const Word& total, Bits fraction, Bits kept);

}  // namespace satlin::symbolic
