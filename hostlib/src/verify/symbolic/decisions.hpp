#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin::symbolic {

/// A constant, `unknown`, or a function of some variables.
using Bit = std::uint32_t;
inline constexpr Bit low = 0, high = 1;
/// It may be either, and nothing is known of how it relates to any other bit.
inline constexpr Bit unknown = 2;

/// The lowest bit comes first.
using Word = std::vector<Bit>;

/// `value` modulo 2^width.
Word word_of(const Integer& value, Bits width);
bool is_constant(const Word& word);
/// The unsigned value of a constant word.
Integer number_of(const Word& word);
/// `count` bits from `first` on. There are zeros below the word, and copies of its top bit above.
Word slice(const Word& word, Bits first, Bits count);
/// With a zero on top, so that it has the same value as a signed word.
Word with_zero_sign(Word word);

/// Reduced, ordered binary decision diagrams: equal functions are the same Bit. Older variables
/// are nearer the root. Throws Gap if they grow too large.
class Decisions {
public:
    Decisions();

    Bit variable() { return node(variables_++, high, low); }
    /// None of the three may be unknown.
    Bit choose(Bit condition, Bit then, Bit otherwise);

private:
    using Triple = std::array<std::uint32_t, 3>;

    Bit node(std::uint32_t variable, Bit then, Bit otherwise);
    Bit& slot_of(const Triple& node);

    /// The variable, and the branches for 1 and for 0.
    std::vector<Triple> nodes_;
    /// A hash table of the nodes, in which `low` is a free slot.
    std::vector<Bit> slots_;
    std::vector<std::pair<Triple, Bit>> recent_;
    std::uint32_t variables_ = 0;
};

}  // namespace satlin::symbolic
