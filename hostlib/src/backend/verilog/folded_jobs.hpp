#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin::folded {

/// What a sum means for its neuron's stack.
struct StackMove {
    /// The stack's number, from 1, or 0 if the neuron holds none.
    std::size_t stack = 0;
    /// A bit for each of the stack's neurons.
    Integer own;
    Integer feeders;
    /// A digit's stored bits begin this far below the point.
    Bits depth = 0;
    bool spills = false;
    bool fills = false;
    bool restarts = false;
};

/// A sum or a product, and what becomes of it. It does not depend on an array's shape.
struct Job {
    /// The operands' weights, by their slots in the net. A product has one operand of weight 1,
    /// and its other operand is `partner`.
    std::map<std::size_t, Rational> weights;
    std::optional<std::size_t> partner;
    Rational bias;
    /// The total's integer bits, with its sign.
    Bits whole_bits = 2;
    /// The fraction bits of the total that matter.
    Bits total_fraction = 0;

    /// The let that it works out, as a slot, and the neuron whose next value it is. It may be both.
    std::optional<std::size_t> let;
    std::optional<std::size_t> neuron;
    Format result;
    bool clamps = true;
    const CurveTable* table = nullptr;
    /// The output port that it goes to, from 1, or 0 for none.
    std::size_t port = 0;
    bool checked = false;
    bool halts = false;
    StackMove move;

    /// The fraction bits that its weights need, if values have this many.
    Bits weight_fraction(Bits value_fraction) const;
};

/// Each job comes after the lets that it reads. Throws LimitError for a quotient or an AND.
struct Jobs {
    explicit Jobs(const Datapath& datapath);

    std::vector<Job> loading;
    std::vector<Job> tick;
};

}  // namespace satlin::folded
