#pragma once

#include "backend/host/word_sums.hpp"

namespace satlin::host {

/// A double holds a code of up to this many fraction bits.
inline constexpr Bits max_dense_bits = 52;

/// A sum of narrow cells: its code is (constant + the weighted cells) >> drop. For a clamp that
/// is a narrow cell but for the clamping, and for a curve it counts from the first argument.
struct NarrowSum {
    std::vector<std::int16_t> weights;
    std::int64_t constant = 0;
    std::int32_t drop = 0;
    bool fits_word = false;
};

/// A let or a neuron, with the lets that are plain sums written out. In doubles, a clamp or neuron
/// is clamp(floor(bias + the weighted codes), 0, top), and so is a curve's argument, counted from
/// its first. A code is a value in units of its last place.
struct DenseRow {
    struct Weight {
        /// A slot of the net.
        std::size_t source;
        double amount;
    };

    /// A neuron's is `clamp`. A let that nothing reads is left as a sum of nothing.
    Operation operation = Operation::sum;
    /// By ascending source. A product has its two operands.
    std::vector<Weight> weights;
    double bias = 0;
    double top = 0;
    /// 0 if the sum is exact in doubles. Otherwise the bias is lowered by a bound on the error of
    /// any order of addition, so that the true sum is at most this far above the computed one. The
    /// floor is then right unless the computed sum is as near the next integer.
    double doubt = 0;
    std::shared_ptr<const CurveTable> table;

    // The Datapath's sum, modulo 2^128, and how many of its bits are cut.
    std::vector<Int128> exact_weights;
    Int128 exact_bias = 0;
    Bits drop = 0;

    /// Whether a product, or those of a curve's table, are exact in doubles.
    bool fits_doubles = true;
    /// If the sources and the result fit narrow cells, and the weights 16 bits. A product's is
    /// empty.
    std::optional<NarrowSum> narrow;
};

struct DenseRows {
    const DenseRow& at(Signal row) const {
        return (row.kind == Signal::Kind::let ? lets : neurons)[row.index];
    }

    std::vector<DenseRow> lets;
    std::vector<DenseRow> neurons;
    /// The largest `doubt` of any row.
    double doubt = 0;
    /// By slot: whether a narrow cell can hold it.
    std::vector<bool> fits_narrow;
};

/// Whether the plan is worth lowering: it cannot halt or divide, and its neurons fit doubles.
bool may_be_dense(const Plan& plan);

/// For such a plan. Nothing if the net can run out of space, reads an AND, or is too wide.
std::optional<DenseRows> dense_rows(const Datapath& flat);

}  // namespace satlin::host
