#include "analysis/float_graph.hpp"

#include <algorithm>
#include <cmath>

#include "ir/input_grid.hpp"

namespace satlin::error_bounds {
namespace {

bool fits_doubles(const Form& form) {
    const auto fits = [](const Rational& value) { return above(value) == below(value); };
    // Only short sums gain from being exact.
    return form.terms.size() <= 8 && fits(form.bias) &&
           std::ranges::all_of(form.terms, fits, &Term::weight);
}

double float_and(double left, double right) {
    const auto code = [](double value) {
        return std::abs(value) < 0x1p20 ? std::llround(std::floor(value * 0x1p40)) : 0;
    };
    return static_cast<double>(code(left) & code(right)) * 0x1p-40;
}

}  // namespace

double FloatGraph::Node::sum(const Numbers& values) const {
    if (operation == Operation::product) return values[left()] * values[right()];
    if (operation == Operation::bitwise_and) return float_and(values[left()], values[right()]);
    if (operation == Operation::quotient)
        return values[right()] == 0 ? 0 : values[left()] / values[right()];
    // Two totals halve the wait for additions.
    double even = row.bias;
    double odd = 0;
    for (const auto& [slot, weight] : row.entries)
        even = std::exchange(odd, even + weight * values[slot]);
    return even + odd;
}

double FloatGraph::Node::activated(double sum) const {
    if (operation != Operation::curve) return std::clamp(sum, limits.low, limits.high);
    if (curve.function == Function::sigmoid) return 1 / (1 + std::exp(-sum));
    if (curve.function == Function::exp) return std::exp(std::min(sum, 0.0));
    return 1 / std::clamp(sum, 1.0, static_cast<double>(curve.reach));
}

double FloatGraph::Node::slope(double sum) const {
    if (operation != Operation::curve) return limits.low < sum && sum < limits.high ? 1 : 0;
    if (curve.function == Function::sigmoid) return activated(sum) * activated(-sum);
    if (curve.function == Function::exp) return sum <= 0 ? activated(sum) : 0;
    return sum >= 1 && sum <= static_cast<double>(curve.reach) ? -1 / (sum * sum) : 0;
}

FloatGraph::FloatGraph(const Net& net, const Range& input_range) : inputs(net.inputs.size()) {
    for (const Input& input : net.inputs)
        start.push_back(span_of(input_range_of(input, input_range)));
    for (const Neuron& neuron : net.neurons) start.push_back(span_of({neuron.init, neuron.init}));
    nodes.reserve(net.lets.size() + net.neurons.size());
    for (const Let& let : net.lets) {
        nodes.push_back({{net, let.form},
                         let.operation,
                         let.curve,
                         let.is_activation() ? Span{} : whole_line,
                         fits_doubles(let.form)});
    }
    for (const Neuron& neuron : net.neurons)
        nodes.push_back({{net, neuron.form}, Operation::clamp, {}, {}, fits_doubles(neuron.form)});
    for (const Node& node : nodes)
        work += static_cast<double>(node.row.entries.size()) +
                (node.operation == Operation::curve ? 24 : 4);
}

Numbers FloatGraph::initial_values() const {
    Numbers values(slots());
    std::ranges::transform(start, values.begin(), &Span::low);
    return values;
}

void FloatGraph::evaluate(Numbers& values, Numbers* sums) const {
    for (std::size_t slot = first_node(); slot < slots(); ++slot) {
        const double sum = at(slot).sum(values);
        if (sums != nullptr) (*sums)[slot] = sum;
        values[slot] = at(slot).activated(sum);
    }
}

void FloatGraph::pull_back(const Numbers& values, const Numbers* sums, Numbers& weights) const {
    for (std::size_t slot = slots(); slot-- > first_node();) {
        const Node& node = at(slot);
        if (weights[slot] == 0) continue;
        const double weight = weights[slot] * (sums != nullptr ? node.slope((*sums)[slot]) : 1);
        if (weight == 0) continue;
        if (!node.has_operands()) {
            for (const Row::Entry& entry : node.row.entries)
                weights[entry.slot] += weight * entry.weight;
        } else if (node.operation == Operation::product) {
            weights[node.left()] += weight * values[node.right()];
            weights[node.right()] += weight * values[node.left()];
        } else if (node.operation == Operation::quotient && values[node.right()] != 0) {
            weights[node.left()] += weight / values[node.right()];
            weights[node.right()] -= weight * values[slot] / values[node.right()];
        }
    }
}

}  // namespace satlin::error_bounds
