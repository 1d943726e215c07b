#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// A bit of an input or of a register. The one just above a copy's register is its `live` bit.
struct StateBit {
    Signal signal;
    Bits bit = 0;
};

struct Literal {
    StateBit of;
    bool level = true;
};

/// An OR of ANDs, or its complement. With no products, the OR is 0.
struct Cover {
    std::vector<std::vector<Literal>> products;
    bool inverted = false;
};

/// The bits, lowest first, of a number that a register may take in place of its sum: the clamped
/// sum or, for a copy whose sum is negative, some negative number.
using SumLogic = std::vector<Cover>;

/// Each register's sum as two-level logic, which is right in every state that can follow reset and
/// is not halted. The states are found by applying the sums, with any of a tail's digits on its
/// top.
///
/// Nets of Boolean neurons and short windows have few states, so this is far smaller and quicker
/// than their adders. Gives nothing if the states are too many, or the adders would be smaller.
std::optional<std::vector<SumLogic>> reduce_to_logic(const Datapath& datapath);

}  // namespace satlin
