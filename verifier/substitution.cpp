// Bounds a sum by writing each signal that it reads as a line in that signal's own sum, plus a
// gap, back through the ticks. This is sound whatever the lines' slopes.

#include "methods.hpp"

namespace verifier {
namespace {

/// The bounded sum is in `total` + the sum of weight * signal.
class Substitution {
public:
    Substitution(const Graph& graph, std::size_t target)
        : weights(graph.signals()), graph_(graph), end_(target) {
        add(graph.nodes[target], 1);
    }

    /// Leaves only the states at the start of the tick. `slope` takes a node and its weight.
    void through(const Tick& tick, const auto& slope) {
        report_work();
        for (std::size_t i = std::exchange(end_, graph_.nodes.size()); i-- > 0;) {
            const std::size_t signal = graph_.states() + i;
            const Interval weight = std::exchange(weights[signal], 0);
            if (weight == 0) continue;
            const Upper passed = weight.high * slope(i, weight.high);
            total += graph_.nodes[i].gap(tick.sums[i], tick.values[signal], weight, passed);
            if (passed != 0) add(graph_.nodes[i], passed);
        }
    }

    /// The states are the last nodes of the tick before.
    void go_back() {
        std::swap_ranges(weights.begin(), weights.begin() + std::ssize(graph_.start),
                         weights.end() - std::ssize(graph_.start));
    }

    Interval of_states(const Box& states) const {
        Interval sum;
        for (std::size_t i = 0; i < graph_.states(); ++i)
            if (weights[i] != 0) sum += weights[i] * states[i];
        return sum;
    }

    Interval total;
    Box weights;

private:
    void add(const Node& node, Upper factor) {
        total += node.bias * factor;
        for (const Term& term : node.terms) weights[term.signal] += term.weight * factor;
    }

    const Graph& graph_;
    std::size_t end_;
};

class Unrolled {
public:
    explicit Unrolled(const Graph& graph) : graph_(graph) {}

    const Box& add_tick(const Box& known, std::int64_t tunings) {
        Box state = ticks_.empty() ? graph_.start : graph_.next_state(ticks_.back());
        Tick& tick = ticks_.emplace_back(Tick{{}, std::move(state)});
        chords_.emplace_back();
        for (std::size_t i = 0; i < graph_.nodes.size(); ++i) {
            const Node& node = graph_.nodes[i];
            Interval sum = meet(graph_.sum(i, tick.values), known[i]);
            if (node.kind == Kind::sum && node.terms.size() > 1) sum = tuned(i, sum, tunings);
            tick.sums.push_back(sum);
            tick.values.push_back(node.value(sum));
            const bool has_line = node.kind == Kind::sum && sum.width() > 0;
            chords_.back().push_back(has_line ? tick.values.back().width() / sum.width() : 0);
        }
        return tick.sums;
    }

private:
    using Table = std::vector<std::vector<Upper>>;

    Interval tuned(std::size_t target, Interval sum, std::int64_t tunings) {
        const Node& node = graph_.nodes[target];
        const std::int64_t pace = std::max<std::int64_t>(3, tunings / 4);
        for (const int side : {1, -1}) {
            hinges_ = chords_;
            Upper stride(1, -1);
            for (std::int64_t i = 0; i <= tunings && sum.high > node.low.low; ++i) {
                if (i > 0) tune(side, std::exchange(stride, stride * pace / (pace + 1)));
                sum = meet(bound(target, side), sum);
            }
            if (tunings == 0) break;
        }
        return sum;
    }

    /// Whether every slope gives a line that touches the clamp on the side that is being bounded.
    bool is_free(std::size_t tick, std::size_t node, Upper weight, int side) const {
        const Interval& sum = ticks_[tick].sums[node];
        const Node& own = graph_.nodes[node];
        return weight * side < 0 && own.kind == Kind::sum && sum.low < own.low.low &&
               own.low.low < sum.high && sum.high <= own.high.low;
    }
    Upper slope(std::size_t tick, std::size_t node, Upper weight, int side) const {
        return (is_free(tick, node, weight, side) ? hinges_ : chords_)[tick][node];
    }

    Interval bound(std::size_t target, int side) {
        weights_.assign(ticks_.size(), std::vector<Upper>(graph_.nodes.size()));
        Substitution sum(graph_, target);
        for (std::size_t tick = ticks_.size() - 1;; --tick) {
            sum.through(ticks_[tick], [&](std::size_t node, Upper weight) {
                return slope(tick, node, weights_[tick][node] = weight, side);
            });
            const Interval earlier = sum.of_states(ticks_[tick].values);
            if (tick == 0 || earlier.width() <= sum.total.width().shifted(-20))
                return sum.total + earlier;
            sum.go_back();
        }
    }

    /// Finds where the last bound is reached, and turns each free line towards its clamp there.
    void tune(int side, Upper stride) {
        std::vector<double> values(graph_.signals());
        for (std::size_t i = 0; i < graph_.states(); ++i) values[i] = graph_.start[i].low.roughly();
        for (std::size_t tick = 0; tick < ticks_.size(); ++tick) {
            for (std::size_t i = 0; i < chords_[tick].size(); ++i) {
                const Upper weight = weights_[tick][i];
                if (weight == 0) continue;
                const Node& node = graph_.nodes[i];
                const bool is_raised = weight * side > 0;
                double sum = (is_raised ? node.bias.high : node.bias.low).roughly();
                for (const Term& term : node.terms)
                    sum += term.weight.low.roughly() * values[term.signal];
                const std::size_t signal = graph_.states() + i;
                const Upper line = slope(tick, i, weight, side);
                const Interval gap =
                    node.gap(ticks_[tick].sums[i], ticks_[tick].values[signal], 1, line);
                values[signal] = line.roughly() * sum + (is_raised ? gap.high : gap.low).roughly();
                if (is_raised) continue;
                const Upper turned =
                    hinges_[tick][i] + (sum > node.low.low.roughly() ? stride : -stride);
                hinges_[tick][i] = std::clamp<Upper>(turned, 0, 1);
            }
            std::copy(values.end() - std::ssize(graph_.start), values.end(), values.begin());
        }
    }

    const Graph& graph_;
    std::vector<Tick> ticks_;
    /// By tick and node.
    Table chords_;
    Table hinges_;
    Table weights_;
};

}  // namespace

Box by_substitution(const Graph& graph, Horizon ticks, const Box& known, std::int64_t tunings) {
    const double count = ticks ? static_cast<double>(*ticks) : HUGE_VAL;
    limit_work(count * count * graph.work() *
               static_cast<double>(std::ssize(known) * (tunings + 1)));
    Unrolled unrolled(graph);
    Box all;
    for (std::uint64_t tick = 0; tick != ticks; ++tick)
        include(all, unrolled.add_tick(known, tunings));
    return all;
}

Upper steady_slope(const Node& node, const Interval& sum) {
    if (node.kind == Kind::sector) return node.slope.middle();
    return node.kind == Kind::sum && node.slopes(sum) == 1 ? 1 : 0;
}

// After k terms, the states are the initial ones if this is tick k, and else are as assumed.
Response walked_response(const Graph& graph, Horizon ticks, const Box& assumed,
                         std::int64_t terms) {
    const Tick always = graph.always(assumed);
    const Box later = graph.next_state(always);
    std::vector<Upper> slopes;
    for (std::size_t i = 0; i < assumed.size(); ++i)
        slopes.push_back(steady_slope(graph.nodes[i], assumed[i]));
    limit_work(graph.work() * static_cast<double>(terms) * static_cast<double>(assumed.size()));
    Response made;
    for (std::size_t target = 0; target < assumed.size(); ++target) {
        Interval& bound = made.sums.emplace_back(graph.sum(target, always.values));
        if (graph.nodes[target].kind == Kind::product) continue;
        Substitution sum(graph, target);
        Box so_far;
        Upper peak;
        for (std::int64_t tick = 1;; ++tick, sum.go_back()) {
            sum.through(always, [&](std::size_t node, Upper) { return slopes[node]; });
            include(so_far, {sum.total + sum.of_states(graph.start)});
            const Interval tail = sum.of_states(later);
            Upper memory;
            for (std::size_t i = 0; i < later.size(); ++i) memory += sum.weights[i].magnitude();
            peak = std::max(peak, memory);
            if (static_cast<std::uint64_t>(tick) == ticks) {
                bound = so_far[0];
            } else if (memory <= peak.shifted(-16) &&
                       tail.width() <= so_far[0].width().shifted(-30)) {
                bound = hull(so_far[0], sum.total + tail);
            } else if (tick == terms || memory > Upper(1, 600)) {
                bound = meet(hull(so_far[0], sum.total + tail), bound);
                made.is_cut_short = true;
            } else {
                continue;
            }
            break;
        }
    }
    return made;
}

}  // namespace verifier
