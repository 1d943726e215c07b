#pragma once

#include "analysis/error/system.hpp"

namespace satlin::error_bounds {

inline constexpr Span whole_line{-infinity, infinity};

/// A net in doubles, with true functions in place of its curves. Searches and calibration run it,
/// and interval analyses walk it. Its slots are the net's, and then each neuron's next value.
struct FloatGraph {
    struct Node {
        Row row;
        Operation operation = Operation::sum;
        Curve curve;
        /// The value is clamped to these. A model may replace [0, 1] with its own unit's limits.
        Span limits = whole_line;
        /// Whether the row's doubles are the net's weights exactly.
        bool is_exact = false;
        /// Whether each limit may be a last place further out than the true one.
        bool has_rounded_limits = false;

        bool has_operands() const {
            return operation != Operation::sum && operation < Operation::clamp;
        }
        std::size_t left() const { return row.entries.front().slot; }
        std::size_t right() const { return row.entries.back().slot; }

        /// Its form's value, or else the result of its operation on its operands.
        double sum(const Numbers& values) const;
        double activated(double sum) const;
        /// The derivative of `activated`.
        double slope(double sum) const;
    };

    FloatGraph(const Net& net, const Range& input_range);

    std::size_t first_node() const { return start.size(); }
    std::size_t slots() const { return start.size() + nodes.size(); }
    std::size_t neurons() const { return start.size() - inputs; }
    std::size_t next_slot(std::size_t neuron) const { return slots() - neurons() + neuron; }
    /// Where a node of the net is worked out: for a neuron, its next value.
    std::size_t slot_of(std::size_t net_node) const {
        return net_node < neurons() ? next_slot(net_node)
                                    : (net_node + inputs) % (slots() - neurons());
    }
    Node& at(std::size_t slot) { return nodes[slot - first_node()]; }
    const Node& at(std::size_t slot) const { return nodes[slot - first_node()]; }

    /// By slot, with every input at the low end of its range.
    Numbers initial_values() const;
    /// Fills in every node's value, and its sum if `sums` is given.
    void evaluate(Numbers& values, Numbers* sums = nullptr) const;
    /// Gives each neuron its next value.
    template <typename Value>
    void advance(const std::vector<Value>& now, std::vector<Value>& next) const {
        std::copy(now.end() - neurons(), now.end(), next.begin() + inputs);
    }
    /// Backpropagation: turns partial derivatives in each slot into total ones. With no `sums`,
    /// every clamp has a slope of 1.
    void pull_back(const Numbers& values, const Numbers* sums, Numbers& weights) const;

    std::size_t inputs = 0;
    /// The inputs' ranges, and then the neurons' initial values.
    std::vector<Span> start;
    std::vector<Node> nodes;
    /// The cost of one tick, in multiplications.
    double work = 16;
};

}  // namespace satlin::error_bounds
