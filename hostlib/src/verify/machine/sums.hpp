#pragma once

#include "run/sparse_stepper.hpp"

namespace satlin::proof {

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
    /// Each neuron's bias, rounded up to a fixed point.
    std::vector<std::int64_t> biases;
    /// The neurons that can be above 0 while all that they read is 0.
    std::vector<std::uint32_t> unprompted;
    std::vector<std::uint8_t> let_has_bias;
};

/// A tick's sums, for a net in which nearly every neuron is 0. It visits only the readers of the
/// other signals, and drops those whose sum is at most 0 by integer bounds that are rounded
/// outward.
class Summer {
public:
    explicit Summer(const Readers& readers);

    /// The exact sums of the neurons that may be above 0, in order.
    std::vector<Sum> sums(const SparseState& constants, const std::vector<Varying>& varying,
                          std::span<const Rational> inputs);

    SparseState step(const SparseState& state, std::span<const Rational> inputs);

private:
    __extension__ using Wide = __int128;

    Sum& fresh(std::size_t slot);
    void spread(std::size_t slot, const Rational& low, const Rational& high);
    void visit(std::uint32_t neuron);
    void add(Sum& sum, const Rational& weight, const Sum& value);
    void evaluate(const Form& form, Sum& sum);
    void evaluate_lets(const std::vector<Varying>& varying);

    const Readers& readers_;
    const Net& net_;
    /// By slot: one more than the place in `values_` of a signal that may not be 0.
    std::vector<std::uint32_t> places_;
    /// The first `used_` are this tick's. Each has its slot in `neuron`.
    std::vector<Sum> values_;
    std::size_t used_ = 0;
    std::vector<std::uint8_t> let_is_read_;
    std::vector<std::uint8_t> is_visited_;
    std::vector<std::uint32_t> visited_;
    std::vector<Wide> ceilings_;
    Rational product_;
    Integer rounded_;
};

/// Turns sparse states into dense ones, without making a number for every neuron each time.
class Densifier {
public:
    explicit Densifier(const Net& net) : state_(net.neurons.size()) {}

    /// Valid until the next call.
    const State& of(const SparseState& sparse);

private:
    State state_;
    std::vector<std::size_t> set_;
};

Rational value_in(const SparseState& state, std::size_t neuron);

/// Whether there is such a neuron, and it is 1.
bool is_set(const SparseState& state, std::optional<std::size_t> neuron);

}  // namespace satlin::proof
