#pragma once

#include <memory>
#include <span>
#include <string>

#include "satlin/net/net.hpp"

namespace satlin {

/// The neurons that are not 0, in order.
using SparseState = std::vector<std::pair<std::size_t, Rational>>;

SparseState to_sparse(const State& state);
State to_dense(const SparseState& sparse, std::size_t neurons);

Rational value_in(const SparseState& state, std::size_t neuron);

/// Whether there is such a neuron, and it is 1.
bool is_set(const SparseState& state, std::optional<std::size_t> neuron);

namespace proof {

/// A neuron whose value is not one number, but lies in a range.
struct Varying {
    std::size_t neuron = 0;
    Range range;
};

/// A neuron's sum before its clamp, with every constant folded in.
struct Sum {
    std::size_t neuron = 0;
    Rational constant;
    /// The weight on each varying neuron, by its place in their list.
    std::vector<std::pair<std::size_t, Rational>> terms;
};

/// Who reads each signal of a net. One serves any number of threads.
struct Readers {
    explicit Readers(const Net& source);

    struct Edge {
        std::uint32_t neuron = 0;
        /// 0 for a weight that is not a small integer.
        std::int32_t weight = 0;
    };

    const Net& net;
    /// By slot.
    std::vector<std::vector<Edge>> neurons;
    std::vector<std::vector<std::uint32_t>> lets;
    /// Some signals, such as a stack, have thousands of readers whose biases keep them at 0 unless
    /// another signal helps. These readers are left out of `neurons`, and are not visited while
    /// the signal is at most its `limit`, in fixed point.
    struct Gated {
        std::vector<std::uint32_t> neurons;
        std::int64_t limit = INT64_MAX;
    };
    /// By slot.
    std::vector<Gated> gated;
    /// By neuron: the slot and the weight of each term that was left out in that way.
    std::vector<std::vector<std::pair<std::uint32_t, std::int32_t>>> gated_terms;
    /// Each neuron's bias, rounded up to a fixed point.
    std::vector<std::int64_t> biases;
    /// The neurons that can be above 0 while all that they read is 0.
    std::vector<std::uint32_t> unprompted;
    /// By let: whether it must be evaluated even when all that it reads is 0.
    std::string let_is_unprompted;
};

/// A tick's sums, for a net in which nearly every neuron is 0. It visits only the readers of the
/// other signals, and drops those whose sum is at most 0 by integer bounds that are rounded
/// outward.
class Summer {
public:
    explicit Summer(const Readers& readers);
    explicit Summer(const Net& net);

    /// The exact sums of the neurons that may be above 0, in order. If any neuron is varying, the
    /// net must be of first order.
    std::vector<Sum> sums(const SparseState& constants, const std::vector<Varying>& varying,
                          std::span<const Rational> inputs);

    /// The same tick as the reference `step`, from any state.
    SparseState step(const SparseState& state, std::span<const Rational> inputs);

private:
    __extension__ using Wide = __int128;

    void clear();
    Sum& fresh(std::size_t slot);
    void spread(std::size_t slot, const Rational& low, const Rational& high);
    void visit(std::uint32_t neuron);
    void add(Sum& sum, const Rational& weight, const Sum& value);
    void evaluate(const Form& form, Sum& sum);
    void operate(const Let& let, Sum& sum);
    void evaluate_lets(const std::vector<Varying>& varying);

    /// Null if the readers are shared.
    std::unique_ptr<const Readers> own_readers_;
    const Readers& readers_;
    const Net& net_ = readers_.net;
    /// By slot: one more than the place in `values_` of a signal that may not be 0.
    std::vector<std::uint32_t> places_ = std::vector<std::uint32_t>(net_.slots());
    /// The first `used_` are this tick's. Each has its slot in `neuron`.
    std::vector<Sum> values_;
    std::size_t used_ = 0;
    /// A string, so that finding the next 1 is a memchr.
    std::string let_is_read_;
    /// By slot: a fixed-point bound from above on a signal that has gated readers.
    std::vector<std::int64_t> highs_ = std::vector<std::int64_t>(net_.slots());
    std::vector<std::uint8_t> is_visited_ = std::vector<std::uint8_t>(net_.neurons.size());
    std::vector<std::uint32_t> visited_;
    std::vector<Wide> ceilings_ = std::vector<Wide>(net_.neurons.size());
    Rational product_;
    Integer rounded_;
};

}  // namespace proof

using SparseStepper = proof::Summer;

}  // namespace satlin
