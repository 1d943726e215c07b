#pragma once

#include <optional>

#include "interval.hpp"

namespace verifier {

/// The most ticks, or none for ever.
using Horizon = std::optional<std::uint64_t>;

/// What a node does with its sum, after it has clamped it to its limits.
enum class Kind : std::uint8_t {
    sum,
    product,  ///< Its "sum" is the product of its two terms' signals.
    sigmoid,
    tanh,
    exp,
    reciprocal,
    sector  ///< Anything in slope * sum + offset, chosen anew in each tick.
};

struct Term {
    std::size_t signal;
    Interval weight;
};

/// A sum with the products that it reads written out, so that in z * h + (1 - z) * n the two uses
/// of z are seen to agree. Its derivatives are linear, and so greatest at a corner of a box.
struct Polynomial {
    struct Product {
        /// Places among the operands.
        std::size_t left;
        std::size_t right;
        Interval weight;
        std::size_t node;
    };

    /// Each corner of a box that has an interval for each operand.
    static std::vector<Box> corners(const Box& box);
    Interval derivative(std::size_t operand, const Box& box) const;

    /// The terms whose signals are not operands.
    std::vector<Term> plain;
    /// The factors of the products, each with the weight that it also has as a plain term.
    std::vector<Term> operands;
    std::vector<Product> products;
};

struct Node {
    /// Where the value is, and where the slope between any two sums is, for sums in an interval.
    Interval value(const Interval& sum) const;
    Interval slopes(const Interval& sum) const;
    /// Holds weight * value - passed * sum, which is what a line of slope `passed` leaves out.
    /// `values` holds the node's value.
    Interval gap(const Interval& sum, const Interval& values, const Interval& weight,
                 Upper passed) const;

    Kind kind = Kind::sum;
    /// An input or a noise is a bias that may be anywhere in its interval in each tick.
    Interval bias;
    std::vector<Term> terms;
    Interval low = -Upper::infinity();
    Interval high = Upper::infinity();
    Interval slope;
    Interval offset;
    Polynomial polynomial;
};

/// Intervals for one tick, or for many.
struct Tick {
    /// By node.
    Box sums;
    /// By signal.
    Box values;
};

/// A tick works out the nodes in order. The signals are the states and then the nodes. The last
/// nodes, which no node reads, are the states' next values.
struct Graph {
    std::size_t states() const { return start.size(); }
    std::size_t signals() const { return states() + nodes.size(); }
    std::size_t next_node(std::size_t state) const { return nodes.size() - states() + state; }
    /// The terms and nodes in a tick.
    double work() const;
    bool has_products() const;
    void write_out_products();

    Interval sum(std::size_t node, const Box& values) const;
    /// Takes one tick from a box of states. `known` is a box that is proved to hold the sums.
    Tick evaluate(Box state, const Box& known) const;
    Box next_state(const Tick& tick) const;
    /// What holds in every tick if `sums` does.
    Tick always(const Box& sums) const;

    Box start;
    std::vector<Node> nodes;
};

/// The function of this kind, at any argument in the interval that its limits allow.
Interval curve(Kind kind, const Interval& argument);

bool holds(const Box& outer, const Box& inner);
/// Widens `box` to hold `other`. An empty one holds nothing so far.
void include(Box& box, const Box& other);

}  // namespace verifier
