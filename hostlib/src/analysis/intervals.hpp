#pragma once

#include <array>
#include <functional>

#include "analysis/float_graph.hpp"

namespace satlin::error_bounds {

using Spans = std::vector<Span>;

/// A node's sum with the products that it reads written out, so that in z * h + (1 - z) * n the two
/// uses of z are seen to agree. It is linear in each operand, and so greatest at a corner.
struct Polynomial {
    static constexpr std::size_t most_operands = 4;
    /// A value for each operand.
    using Point = std::array<double, most_operands>;

    struct Product {
        /// Places among the operands.
        std::size_t left;
        std::size_t right;
        double weight;
        /// The slot of the let that computes the product.
        std::size_t slot;
    };

    Polynomial(const FloatGraph& graph, std::size_t slot);

    std::size_t corners() const { return std::size_t{1} << operands.size(); }
    /// A corner of the box of the operands' spans, rounded outward to 20 significant bits.
    Point corner(const Spans& values, std::size_t number) const;
    /// The derivative in each operand, with the rounding of doubles.
    Point gradient(const Point& point) const;

    /// The terms whose sources are not operands.
    std::vector<Row::Entry> plain;
    /// The factors of the products, each with the weight that it also has as a plain term.
    std::vector<Row::Entry> operands;
    std::vector<Product> products;
};

/// Interval arithmetic on a tick. It rounds outward.
class Intervals {
public:
    explicit Intervals(const FloatGraph& of);

    const Polynomial& polynomial(std::size_t slot) const {
        return polynomials_[slot - graph.first_node()];
    }
    /// As Node::sum, Node::activated and Node::slope.
    Span sum(std::size_t slot, const Spans& values) const;
    Span activated(std::size_t slot, const Span& sum) const;
    Span slopes(std::size_t slot, const Span& sum) const;

    /// Gets spans of every value and every sum that hold for the next `ticks`, or for ever. Returns
    /// whether to go on.
    using Visitor = std::function<bool(const Spans& values, const Spans& sums, Horizon ticks)>;
    /// Follows the first ticks one by one, and then covers all the rest at once.
    void follow(Horizon ticks, const Visitor& visit) const;

    /// By slot: holds each node's sum at every tick.
    Spans all_sums(Horizon ticks) const;

    const FloatGraph& graph;

private:
    void evaluate(Spans& values, Spans& sums) const;
    void settle(Spans& values, Spans& sums, Horizon ticks) const;

    std::vector<Polynomial> polynomials_;
};

/// Widening, as in abstract interpretation: raises bounds until a monotone step no longer does. If
/// there are too many ticks to take, it overshoots by ever more, so that the iteration ends.
class Widening {
public:
    /// `work` is that of one step.
    Widening(std::size_t bounds, Horizon ticks, double work);

    void raise(std::size_t place, double& bound, double next);
    /// Call it after each step. Whether the bounds now hold for every tick.
    bool is_done();

private:
    std::vector<int> rises_;
    /// Set if the horizon is short enough to take every step, so that nothing need overshoot.
    Horizon ticks_left_;
    bool has_risen_ = false;
};

}  // namespace satlin::error_bounds
