#pragma once

#include "backend/host/word_sums.hpp"

namespace satlin::host {

/// A double holds a code of up to this many fraction bits.
inline constexpr Bits max_dense_bits = 52;

/// A neuron in doubles: code' = clamp(floor(bias + the weighted codes), 0, top). A code is a value
/// in units of its last place.
struct DenseRow {
    struct Weight {
        /// A slot of the net.
        std::size_t source;
        double amount;
    };

    /// By ascending source.
    std::vector<Weight> weights;
    double bias = 0;
    double top = 1;
    /// 0 if the sum is exact in doubles. Otherwise the bias is lowered by a bound on the error of
    /// any order of addition, so that the true sum is at most this far above the computed one. The
    /// floor is then right unless the computed sum is as near the next integer.
    double doubt = 0;

    // The Datapath's sum, modulo 2^128, and how many of its bits are cut.
    std::vector<Int128> exact_weights;
    Int128 exact_bias = 0;
    Bits drop = 0;
};

struct DenseRows {
    std::vector<DenseRow> neurons;
    /// The largest of theirs.
    double doubt = 0;
};

/// Nothing if the net is of higher order, can halt or run out of space, or is too wide.
std::optional<DenseRows> dense_rows(const Datapath& flat);

/// The part of that which is known without lowering the plan.
bool may_be_dense(const Plan& plan);

}  // namespace satlin::host
