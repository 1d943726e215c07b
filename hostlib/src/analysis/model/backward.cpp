// Bounds one sum at one step by substituting backwards through the unrolled model. Each clamp gives
// way to a line and the largest gap to that line, which is sound whatever the line's slope. Unlike
// affine forms, this can choose the slopes anew for each sum, and tune them.

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/error/system.hpp"
#include "analysis/model/ranges.hpp"

namespace satlin::models {
namespace {

using error_bounds::Span;

/// In multiplications.
constexpr double backward_work = 4e8;
constexpr double most_tunings = 12;

/// An input, an initial value, or a unit at one step.
struct Node {
    /// By place in the list of nodes; all are earlier.
    std::vector<error_bounds::Row::Entry> entries;
    double bias = 0;
    double low = -infinity;
    double high = infinity;
    Span sum;
    /// Bounds the terms of the sum. Rounding is relative to it.
    double mass = 0;

    double clamped(double value) const { return std::clamp(value, low, high); }
    double size() const {
        return std::max(std::abs(clamped(sum.low)), std::abs(clamped(sum.high)));
    }
    double chord() const {
        return sum.high > sum.low ? (clamped(sum.high) - clamped(sum.low)) / (sum.high - sum.low)
                                  : 0;
    }
    /// Whether every slope gives a line that touches the clamp from below.
    bool is_hinge() const { return sum.low < low && low < sum.high && sum.high <= high; }

    /// The most that weight * clamped(s) - passed * s can be.
    double gap(double weight, double passed) const {
        const auto at = [&](double corner) {
            const double s = std::clamp(corner, sum.low, sum.high);
            return weight * clamped(s) - passed * s;
        };
        return std::max({at(sum.low), at(low), at(high), at(sum.high)});
    }
};

class Unrolled {
public:
    explicit Unrolled(int tunings) : tunings_(tunings) {}

    std::size_t add_source(const Range& range) {
        nodes_.push_back({.sum = error_bounds::span_of(range)});
        return nodes_.size() - 1;
    }

    /// Narrows the node's sum, from the nodes before it.
    std::size_t add(Node node) {
        node.mass = std::abs(node.bias);
        for (const auto& [source, weight] : node.entries)
            node.mass += std::abs(weight) * nodes_[source].size();
        node.sum = {std::fmax(node.sum.low, -tuned_bound(node, -1)),
                    std::fmin(node.sum.high, tuned_bound(node, 1))};
        nodes_.push_back(std::move(node));
        return nodes_.size() - 1;
    }

    const Span& sum(std::size_t node) const { return nodes_[node].sum; }

private:
    double tuned_bound(const Node& target, double sign) {
        hinge_slopes_.resize(nodes_.size());
        std::ranges::transform(nodes_, hinge_slopes_.begin(), &Node::chord);
        double best = bound(target, sign);
        for (int i = 0; i < tunings_; ++i) {
            tune(0.5 * std::pow(0.75, i));
            best = std::fmin(best, bound(target, sign));
        }
        return best;
    }

    double slope(std::size_t i) const {
        if (nodes_[i].entries.empty()) return 0;
        return weights_[i] < 0 && nodes_[i].is_hinge() ? hinge_slopes_[i] : nodes_[i].chord();
    }

    /// Of sign * the target's sum, from above.
    double bound(const Node& target, double sign) {
        weights_.assign(nodes_.size(), 0);
        double total = 0;
        double mass = 0;
        const auto substitute = [&](const Node& node, double factor) {
            total += factor * node.bias;
            mass += std::abs(factor) * node.mass;
            for (const auto& [source, weight] : node.entries) weights_[source] += factor * weight;
        };
        substitute(target, sign);
        for (std::size_t i = nodes_.size(); i-- > 0;) {
            if (weights_[i] == 0) continue;
            const double passed = weights_[i] * slope(i);
            total += nodes_[i].gap(weights_[i], passed);
            mass += std::abs(weights_[i]) *
                    (nodes_[i].size() + std::abs(nodes_[i].sum.low) + std::abs(nodes_[i].sum.high));
            if (passed != 0) substitute(nodes_[i], passed);
        }
        const double padded =
            total + 4 * error_bounds::roundoff(nodes_.size()) * mass + error_bounds::underflow;
        return std::isfinite(padded) ? padded : infinity;
    }

    /// Finds where the last bound is reached, and turns each free line towards its clamp there.
    void tune(double stride) {
        values_.assign(nodes_.size(), 0);
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            if (weights_[i] == 0) continue;
            const Node& node = nodes_[i];
            double sum = node.bias;
            for (const auto& [source, weight] : node.entries) sum += weight * values_[source];
            values_[i] =
                slope(i) * sum + node.gap(weights_[i], weights_[i] * slope(i)) / weights_[i];
            if (weights_[i] > 0) continue;
            hinge_slopes_[i] =
                std::clamp(hinge_slopes_[i] + (sum > node.low ? stride : -stride), 0.0, 1.0);
        }
    }

    int tunings_;
    std::vector<Node> nodes_;
    /// By node.
    std::vector<double> weights_;
    std::vector<double> hinge_slopes_;
    std::vector<double> values_;
};

/// An end that lies past a limit says nothing of how far the sum goes.
Span known_span(const Unit& unit, const Range& sum) {
    return {unit.low && sum.low < *unit.low ? -infinity : below(sum.low),
            unit.high && sum.high > *unit.high ? infinity : above(sum.high)};
}

/// The multiplications in one backward pass for every sum.
double work_of_pass(const Model& model, std::uint64_t steps) {
    double terms = 0;
    for (const Unit& unit : model.units) terms += 16 + static_cast<double>(unit.form.terms.size());
    return std::pow(static_cast<double>(steps), 2) * static_cast<double>(model.units.size()) *
           terms;
}

}  // namespace

void narrow_limited_sums(const Wiring& wiring, std::uint64_t steps, Sums& sums) {
    const std::vector<Unit>& units = wiring.model.units;
    const auto has_limit = [](const Unit& unit) { return unit.low || unit.high; };
    const double passes = backward_work / work_of_pass(wiring.model, steps);
    if (passes < 1 || std::ranges::none_of(units, has_limit)) return;
    Unrolled unrolled(static_cast<int>(std::min(most_tunings, (passes - 1) / 2)));

    // Each signal's latest node, by Signal::Kind.
    std::array<std::vector<std::size_t>, 3> places;
    auto& [inputs, before, now] = places;
    for (const Unit& unit : units) now.push_back(unrolled.add_source({unit.init, unit.init}));
    std::vector<Span> hulls(units.size(), {infinity, -infinity});
    for (std::uint64_t step = 0; step < steps; ++step) {
        before = now;
        inputs.clear();
        for (const Range& range : wiring.ranges) inputs.push_back(unrolled.add_source(range));
        for (std::size_t i = 0; i < units.size(); ++i) {
            const Unit& unit = units[i];
            if (unit.kind != UnitKind::sum) {
                now[i] = unrolled.add_source(curve_scaling(unit).to_user(Range{}));
                continue;
            }
            Node node{{},
                      unit.form.bias.get_d(),
                      unit.low ? below(*unit.low) : -infinity,
                      unit.high ? above(*unit.high) : infinity,
                      known_span(unit, sums[i])};
            for (const auto& [source, weight] : unit.form.terms)
                node.entries.push_back({places[static_cast<std::size_t>(source.kind)][source.index],
                                        error_bounds::away_from_zero(weight)});
            now[i] = unrolled.add(std::move(node));
            hulls[i] = joined(hulls[i], unrolled.sum(now[i]));
        }
    }
    for (std::size_t i = 0; i < units.size(); ++i) {
        if (has_limit(units[i]) && std::isfinite(hulls[i].high - hulls[i].low))
            sums[i] = {hulls[i].low, hulls[i].high};
    }
}

}  // namespace satlin::models
