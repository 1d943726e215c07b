#include "analysis/error/majorant.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>

namespace satlin::error_bounds {
namespace {

/// The most edges that one solution may visit.
constexpr double stepping_work = 6e7;
constexpr double settling_work = 3e7;
/// A horizon this short is always stepped if it can be.
constexpr std::uint64_t always_stepped = 64;

/// The nodes, each after those that it reads unless they share a cycle.
std::vector<std::uint32_t> sources_first(const Majorant& graph) {
    std::vector<std::uint32_t> order;
    std::vector<bool> seen(graph.size());
    std::vector<std::pair<std::uint32_t, std::size_t>> path;
    for (std::uint32_t root = 0; root < graph.size(); ++root) {
        if (!seen[root]) path.emplace_back(root, 0);
        while (!path.empty()) {
            const auto [node, edge] = path.back();
            seen[node] = true;
            if (edge == graph[node].size()) {
                order.push_back(node);
                path.pop_back();
                continue;
            }
            ++path.back().second;
            if (!seen[graph[node][edge].from]) path.emplace_back(graph[node][edge].from, 0);
        }
    }
    return order;
}

/// Every edge turned round, and the nodes numbered backwards to keep those with no lag in order.
Majorant reversed(const Majorant& graph) {
    Majorant result(graph.size());
    const auto last = static_cast<std::uint32_t>(graph.size() - 1);
    for (std::uint32_t node = 0; node <= last; ++node) {
        for (const Edge& edge : graph[node]) {
            result[last - edge.from].push_back({last - node, edge.lag, edge.gain});
        }
    }
    return result;
}

double size_of(const Majorant& graph) {
    double size = 1;
    for (const auto& edges : graph) size += static_cast<double>(edges.size() + 2);
    return size;
}

/// The bounds at the last tick, which are the largest. Each node adds its seed in every tick, and
/// its first seed in tick 0.
Numbers step_through(const Majorant& graph, const Numbers& first_seeds, const Numbers& seeds,
                     std::uint64_t ticks) {
    std::uint32_t longest = 1;
    for (const auto& edges : graph) {
        for (const Edge& edge : edges) longest = std::max(longest, edge.lag);
    }
    const std::size_t nodes = graph.size();
    const std::uint64_t wrap = std::bit_ceil(longest + 1) - 1;
    Numbers history((wrap + 1) * nodes);
    double* now = history.data();
    // Once all that a tick reads has stopped changing, so has every later tick.
    std::uint32_t unchanged = 0;
    for (std::uint64_t tick = 0; tick <= ticks && unchanged < longest; ++tick) {
        const double* const before = now;
        now = &history[(tick & wrap) * nodes];
        for (std::size_t node = 0; node < nodes; ++node) {
            double sum = (tick == 0 ? first_seeds : seeds)[node];
            for (const Edge& edge : graph[node]) {
                sum += edge.gain * history[((tick - edge.lag) & wrap) * nodes + edge.from];
            }
            now[node] = sum * (1 + roundoff(graph[node].size())) + (sum > 0 ? underflow : 0);
        }
        unchanged = tick > 0 && std::equal(now, now + nodes, before) ? unchanged + 1 : 0;
    }
    return {now, now + nodes};
}

/// If the node's inequality fails, raises its bound by the share `spare` more than it needs, and
/// returns true.
bool raise(Numbers& bounds, std::size_t node, const std::vector<Edge>& edges, double seed,
           double spare) {
    double others = seed + underflow;
    double own = 0;
    for (const Edge& edge : edges) {
        if (edge.from == node) {
            own += edge.gain;
        } else {
            others += edge.gain * bounds[edge.from];
        }
    }
    const double padding = 1 + roundoff(edges.size());
    if (std::isinf(bounds[node]) || (others + own * bounds[node]) * padding <= bounds[node]) {
        return false;
    }
    const double room = 1 - own * padding * padding;
    bounds[node] = room > 0 && others < infinity ? others * (1 + spare) * padding / room : infinity;
    return true;
}

/// Bounds that satisfy every inequality with all lags ignored, and so hold at every tick. The sweep
/// that changes nothing is their proof.
Numbers settle(const Majorant& graph, const Numbers& seeds) {
    const std::vector<std::uint32_t> order = sources_first(graph);
    const auto most_sweeps = static_cast<std::size_t>(settling_work / size_of(graph)) + 32;
    Numbers bounds(graph.size());
    double earlier_total = 0;
    for (std::size_t sweep = 1; sweep <= most_sweeps; ++sweep) {
        const double spare = 1 / (64 * static_cast<double>(graph.size() + sweep));
        bool changed = false;
        for (const std::uint32_t node : order) {
            changed |= raise(bounds, node, graph[node], seeds[node], spare);
        }
        if (!changed) return bounds;
        if (!std::has_single_bit(sweep)) continue;
        const double total = std::accumulate(bounds.begin(), bounds.end(), 0.0);
        const double hopeless_growth = sweep < 4096 ? 0x1p16 : 4;
        if (sweep >= 16 && total > hopeless_growth * earlier_total) break;
        earlier_total = total;
    }
    std::ranges::fill(bounds, infinity);
    return bounds;
}

/// The inequalities for node(t) / 2^(doublings * t / ticks).
Majorant discounted(Majorant graph, double doublings, std::uint64_t ticks) {
    const double rate = doublings / static_cast<double>(ticks);
    for (auto& edges : graph) {
        for (Edge& edge : edges) {
            edge.gain *= std::exp2(-rate * edge.lag) * (1 + roundoff(std::lround(doublings)));
            edge.gain += std::numeric_limits<double>::min();
        }
    }
    return graph;
}

/// A majorant with a way to solve it.
struct Solver {
    std::shared_ptr<const Majorant> graph;
    std::vector<bool> noisy_start;
    /// Set if it is solved tick by tick.
    Horizon steps;
    /// Set if the graph is discounted.
    double growth = 1;

    Numbers run(const Majorant& edges, const Numbers& first_seeds, const Numbers& seeds) const {
        Numbers bounds =
            steps ? step_through(edges, first_seeds, seeds, *steps) : settle(edges, seeds);
        for (double& bound : bounds) bound = std::isnan(bound) ? infinity : bound * growth;
        return bounds;
    }

    Numbers errors(const Numbers& noise) const {
        Numbers seeds = noise;
        seeds.resize(graph->size());
        Numbers first_seeds = seeds;
        for (std::size_t i = 0; i < noise.size(); ++i) first_seeds[i] *= noisy_start[i] ? 1 : 0;
        const Numbers bounds = run(*graph, first_seeds, seeds);
        return {&bounds[noise.size()], &bounds[noise.size()] + noise.size()};
    }

    Numbers influence(const Numbers& weights) const {
        Numbers seeds(graph->size());
        std::ranges::copy(weights, seeds.rbegin() + std::ssize(weights));
        const Numbers bounds = run(reversed(*graph), seeds, seeds);
        return {bounds.rbegin(), bounds.rbegin() + std::ssize(weights)};
    }
};

/// Keeps the best of the solvers that it is offered.
struct Contest {
    const ErrorSystem& system;
    Solver best;
    double excess = infinity;

    double offer(const Solver& solver, double handicap = 1) {
        const double result = system.excess(solver.errors(system.noise));
        if (result * handicap < excess) {
            best = solver;
            excess = result;
        }
        return result;
    }
};

/// Searches for the slowest geometric growth that the inequalities allow.
void offer_growth(Contest& contest, const Solver& steady, std::uint64_t ticks) {
    const auto works = [&](double doublings) {
        Solver solver = steady;
        solver.graph = std::make_shared<Majorant>(discounted(*steady.graph, doublings, ticks));
        solver.growth = std::exp2(doublings) * (1 + roundoff(0));
        return std::isfinite(contest.offer(solver));
    };
    double low = 1;
    double high = 1.5;
    if (works(high)) return;
    high = 600;
    if (!works(high)) return;
    while (high > low * 1.02 + 1) {
        const double middle = std::sqrt(low * high);
        (works(middle) ? high : low) = middle;
    }
}

}  // namespace

Gain solve(Majorant majorant, const ErrorSystem& system, std::string stepped_method,
           std::string steady_method) {
    const Solver steady{std::make_shared<Majorant>(std::move(majorant)), system.noisy_start};
    const std::uint64_t ticks = system.ticks.value_or(0);
    const bool can_step =
        system.ticks &&
        (ticks <= 16 || static_cast<double>(ticks) <= stepping_work / size_of(*steady.graph));
    Contest contest{system, steady};
    if (!can_step || ticks > always_stepped) contest.offer(steady);
    if (can_step) {
        contest.offer({steady.graph, system.noisy_start, ticks}, 1.02);
    } else if (system.ticks && contest.excess > system.excess(system.noise) * 0x1p16) {
        offer_growth(contest, steady, ticks);
    }
    const Solver& best = contest.best;
    return {std::move(best.steps ? stepped_method : steady_method),
            [best](const Numbers& noise) { return best.errors(noise); },
            [best](const Numbers& weights) { return best.influence(weights); }};
}

Gain magnitude_gain(const ErrorSystem& system) {
    const Net& net = system.rows.net();
    const std::size_t size = system.size();
    constexpr std::uint32_t absent = ~std::uint32_t{0};
    std::vector<std::uint32_t> nodes(net.slots(), absent);
    for (std::size_t i = 0; i < size; ++i) {
        if (system.slopes[i] == Slope::zero) continue;
        nodes[net.slot(neuron_signal(system.neurons[i]))] = size + i;
    }
    const auto edges_of = [&](const Form& form, std::uint32_t lag) {
        std::vector<Edge> edges;
        for (const Term& term : form.terms) {
            const std::uint32_t from = nodes[net.slot(term.source)];
            if (from != absent) edges.push_back({from, lag, above(abs(term.weight))});
        }
        return edges;
    };
    Majorant graph(2 * size);
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        std::vector<Edge> edges = edges_of(net.lets[i].form, 0);
        if (edges.empty()) continue;
        nodes[net.slot(let_signal(i))] = graph.size();
        graph.push_back(std::move(edges));
    }
    for (std::uint32_t i = 0; i < size; ++i) {
        graph[size + i] = edges_of(net.neurons[system.neurons[i]].form, 1);
        graph[size + i].push_back({i, 0, 1});
    }
    return solve(std::move(graph), system, "truncation lemma", "weighted infinity norm");
}

}  // namespace satlin::error_bounds
