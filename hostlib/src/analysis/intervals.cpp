#include "analysis/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/value_set.hpp"
#include "satlin/support/context.hpp"

namespace satlin::error_bounds {
namespace {

/// The multiplications allowed for the ticks that are followed one by one, and again for the rest.
constexpr double interval_work = 1e8;
constexpr std::uint64_t most_followed_ticks = 512;
constexpr int narrowing_steps = 8;
/// A bound past this is taken to be infinite.
constexpr double huge = 0x1p400;
/// Above the relative error of `exp` and a few more operations.
constexpr double function_error = 0x1p-48;

Span tamed(const Span& span) {
    return {span.low > -huge ? std::min(span.low, huge) : -infinity,
            span.high < huge ? std::max(span.high, -huge) : infinity};
}

Span padded(const Span& span, double padding) {
    return tamed({span.low - padding, span.high + padding});
}

Interval interval_of(const Span& span) {
    return {{span.low}, {span.high}};
}

Span span_of(const Interval& interval) {
    return {interval.low.at, interval.high.at};
}

Interval exact_product(double left, double right) {
    return times(Interval::point(left), Interval::point(right));
}

Span operation_span(const FloatGraph::Node& node, const Spans& values) {
    const ValueSet left{{interval_of(values[node.left()])}, endless};
    const ValueSet right{{interval_of(values[node.right()])}, endless};
    const bool is_square = node.operation == Operation::product && node.left() == node.right();
    return tamed(
        span_of(hull((is_square ? squared(left) : combined(node.operation, left, right)).parts)));
}

}  // namespace

Polynomial::Polynomial(const FloatGraph& graph, std::size_t slot) {
    const auto place_of = [&](std::size_t source) -> std::size_t {
        const auto found = std::ranges::find(operands, source, &Row::Entry::slot);
        if (found != operands.end()) return found - operands.begin();
        operands.push_back({source, 0});
        return operands.size() - 1;
    };
    const auto add_product = [&](std::size_t let, double weight) {
        const std::size_t left = place_of(graph.at(let).left());
        products.push_back({left, place_of(graph.at(let).right()), weight, let});
    };
    const auto is_product = [&](std::size_t source) {
        return source >= graph.first_node() && graph.at(source).operation == Operation::product &&
               graph.at(source).left() != graph.at(source).right();
    };
    const FloatGraph::Node& node = graph.at(slot);
    if (node.operation == Operation::product) add_product(slot, 1);
    if (node.has_operands()) return;
    for (const auto& [source, weight] : node.row.entries) {
        if (is_product(source)) add_product(source, weight);
        if (operands.size() <= most_operands) continue;
        operands.clear();
        products.clear();
        plain = node.row.entries;
        return;
    }
    for (const Row::Entry& entry : node.row.entries) {
        if (is_product(entry.slot)) continue;
        const auto found = std::ranges::find(operands, entry.slot, &Row::Entry::slot);
        (found != operands.end() ? *found : plain.emplace_back()) = entry;
    }
}

// Products of such short numbers are exact, so a gate's mix of two values in a range is proved to
// stay in that range.
Polynomial::Point Polynomial::corner(const Spans& values, std::size_t number) const {
    Point point{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Span& span = values[operands[i].slot];
        const double size = std::clamp(span.magnitude(), 1 / huge, huge);
        const double grid = std::ldexp(1, std::ilogb(size) - 20);
        point[i] = grid * ((number >> i & 1) != 0 ? std::ceil(span.high / grid)
                                                  : std::floor(span.low / grid));
    }
    return point;
}

Polynomial::Point Polynomial::gradient(const Point& point) const {
    Point slopes{};
    for (std::size_t i = 0; i < operands.size(); ++i) slopes[i] = operands[i].weight;
    for (const Product& product : products) {
        slopes[product.left] += product.weight * point[product.right];
        slopes[product.right] += product.weight * point[product.left];
    }
    return slopes;
}

Intervals::Intervals(const FloatGraph& of) : graph(of) {
    polynomials_.reserve(graph.nodes.size());
    for (std::size_t slot = graph.first_node(); slot < graph.slots(); ++slot)
        polynomials_.emplace_back(graph, slot);
}

Span Intervals::sum(std::size_t slot, const Spans& values) const {
    const FloatGraph::Node& node = graph.at(slot);
    if (node.has_operands()) return operation_span(node, values);
    const Polynomial& terms = polynomial(slot);
    Span linear{node.row.bias, node.row.bias};
    double mass = std::abs(node.row.bias);
    for (const auto& [source, weight] : terms.plain) {
        const Span& span = values[source];
        mass += std::abs(weight) * span.magnitude();
        if (node.is_exact && mass < huge) {
            linear =
                span_of(interval_of(linear) + times(Interval::point(weight), interval_of(span)));
        } else {
            linear.low += weight * (weight > 0 ? span.low : span.high);
            linear.high += weight * (weight > 0 ? span.high : span.low);
        }
    }
    Span total{infinity, -infinity};
    for (std::size_t number = 0; number < terms.corners(); ++number) {
        const Polynomial::Point point = terms.corner(values, number);
        Interval sum = interval_of(linear);
        for (std::size_t i = 0; i < terms.operands.size(); ++i) {
            mass += std::abs(terms.operands[i].weight * point[i]);
            sum = sum + exact_product(terms.operands[i].weight, point[i]);
        }
        for (const auto& [left, right, weight, let] : terms.products) {
            mass += std::abs(weight * point[left] * point[right]);
            sum = sum + times(Interval::point(weight), exact_product(point[left], point[right]));
        }
        total = joined(total, span_of(sum));
    }
    if (!(mass < huge)) return whole_line;
    return padded(total, node.is_exact ? 0 : mass * roundoff(node.row.entries.size()) + underflow);
}

Span Intervals::activated(std::size_t slot, const Span& sum) const {
    const FloatGraph::Node& node = graph.at(slot);
    const auto [low, high] = std::minmax({node.activated(sum.low), node.activated(sum.high)});
    if (node.has_rounded_limits) {
        return {std::min(low, std::nextafter(node.limits.high, -infinity)),
                std::max(high, std::nextafter(node.limits.low, infinity))};
    }
    if (node.operation != Operation::curve) return {low, high};
    return {low * (1 - function_error), std::min(1.0, high * (1 + function_error) + underflow)};
}

// The size of each function's slope has one peak.
Span Intervals::slopes(std::size_t slot, const Span& sum) const {
    const FloatGraph::Node& node = graph.at(slot);
    if (node.operation != Operation::curve) {
        const auto [low, high] = node.limits;
        return {low <= sum.low && sum.high <= high ? 1.0 : 0.0,
                sum.high < low || sum.low > high ? 0.0 : 1.0};
    }
    const double peak = node.curve.function == Function::reciprocal ? 1 : 0;
    const auto [low, high] = std::minmax({node.slope(sum.low), node.slope(sum.high),
                                          node.slope(std::clamp(peak, sum.low, sum.high))});
    return padded({low, high}, function_error * std::max(-low, high) + underflow);
}

void Intervals::evaluate(Spans& values, Spans& sums) const {
    for (std::size_t slot = graph.first_node(); slot < graph.slots(); ++slot)
        values[slot] = activated(slot, sums[slot] = sum(slot, values));
}

/// Widens the neurons' spans until they hold for this many ticks more.
void Intervals::settle(Spans& values, Spans& sums, Horizon ticks) const {
    const Spans first = values;
    Widening widening(2 * graph.neurons(), ticks, 8 * graph.work);
    do {
        report_progress("bounding the ranges");
        evaluate(values, sums);
        for (std::size_t i = 0; i < graph.neurons(); ++i) {
            Span& span = values[graph.inputs + i];
            const Span& next = values[graph.next_slot(i)];
            double depth = -span.low;
            widening.raise(2 * i, depth, -next.low);
            widening.raise(2 * i + 1, span.high, next.high);
            span = common({-depth, span.high}, graph.at(graph.next_slot(i)).limits);
        }
    } while (!widening.is_done());
    for (int step = 0; evaluate(values, sums), step < narrowing_steps; ++step) {
        for (std::size_t i = 0; i < graph.neurons(); ++i) {
            Span& span = values[graph.inputs + i];
            span = common(span, joined(first[graph.inputs + i], values[graph.next_slot(i)]));
        }
    }
}

void Intervals::follow(Horizon ticks, const Visitor& visit) const {
    Spans values = graph.start;
    values.resize(graph.slots());
    Spans sums(values.size());
    const auto followed = static_cast<std::uint64_t>(
        std::clamp<double>(interval_work / graph.work, 16, most_followed_ticks));
    std::uint64_t tick = 0;
    for (bool moves = true; tick != ticks && tick < followed && moves; ++tick) {
        report_progress("bounding the ranges", tick, ticks.value_or(0));
        evaluate(values, sums);
        if (!visit(values, sums, 1)) return;
        moves = (ticks && *ticks <= followed) ||
                !std::equal(values.end() - graph.neurons(), values.end(),
                            values.begin() + graph.inputs);
        graph.advance(values, values);
    }
    if (tick == ticks) return;
    if (ticks) *ticks -= tick;
    settle(values, sums, ticks);
    visit(values, sums, ticks);
}

Spans Intervals::all_sums(Horizon ticks) const {
    Spans all(graph.slots(), {infinity, -infinity});
    follow(ticks == 0U ? 1 : ticks, [&](const Spans&, const Spans& sums, Horizon) {
        std::ranges::transform(all, sums, all.begin(), joined);
        return true;
    });
    return all;
}

Widening::Widening(std::size_t bounds, Horizon ticks, double work) : rises_(bounds) {
    if (ticks && static_cast<double>(*ticks) * work <= interval_work) ticks_left_ = ticks;
}

void Widening::raise(std::size_t place, double& bound, double next) {
    if (next <= bound) return;
    has_risen_ = true;
    constexpr int patience = 96;
    const int rises = ticks_left_ ? 0 : ++rises_[place];
    // Gently at first, which overshoots a slow approach to a limit by little.
    const double overshoot = std::exp2(rises / 6.0 + 4 * std::max(0, rises - patience)) - 1;
    bound = next < huge ? next + overshoot * (next - bound) : infinity;
}

bool Widening::is_done() {
    return !std::exchange(has_risen_, false) || (ticks_left_ && --*ticks_left_ == 0);
}

}  // namespace satlin::error_bounds
