#include <algorithm>
#include <array>
#include <map>

#include "backend/host/graph_runner.hpp"

namespace satlin::host {
namespace {

constexpr std::size_t max_stacks = 15;
/// A stack that is always empty, for a tick that has nothing to push or to pop.
constexpr std::uint8_t idle = max_stacks;

/// A tick: push a symbol on one stack, pop another, and go to row + the symbol popped.
struct Shift {
    std::uint32_t row = 0;
    std::uint8_t pushed = idle;
    std::uint8_t symbol = 0;
    std::uint8_t popped = idle;
    /// False for a node of another shape.
    bool valid = false;
};

/// The arms by which a node's tick ends, if they depend only on one stack's top.
std::span<const TickGraph::Arm> last_arms(const TickGraph& graph, const TickGraph::Node& node,
                                          Shift& shift) {
    if (node.halted) return {};
    if (node.tick.ends_tick()) return {&node.tick, 1};
    const TickGraph::Branch& branch = graph.branches[node.tick.target];
    if (branch.on_input || branch.depth != 0) return {};
    shift.popped = static_cast<std::uint8_t>(branch.index);
    return {&graph.arms[branch.first_arm], branch.arm_count};
}

bool has_shape(const std::vector<TickGraph::Edit>& edits, Shift& shift) {
    bool pops = false;
    for (const TickGraph::Edit& edit : edits) {
        const bool is_pop = edit.stack == shift.popped;
        if (edit.clears || edit.pops != (is_pop ? 1 : 0) || edit.pushes.size() != (is_pop ? 0 : 1))
            return false;
        pops = pops || is_pop;
        if (is_pop) continue;
        if (shift.pushed != idle) return false;
        shift.pushed = static_cast<std::uint8_t>(edit.stack);
        shift.symbol = edit.pushes.front();
    }
    return pops == (shift.popped != idle);
}

class ShiftTable {
public:
    explicit ShiftTable(const TickGraph& graph) : stacks_(graph.stacks.size()) {
        std::map<std::vector<std::uint32_t>, std::uint32_t> rows;
        std::vector<std::uint32_t> targets;
        for (const TickGraph::Node& node : graph.nodes) {
            Shift shift;
            const std::span<const TickGraph::Arm> arms = last_arms(graph, node, shift);
            const auto is_like_first = [&](const TickGraph::Arm& arm) {
                return arm.effect == arms[0].effect;
            };
            shift.valid = !arms.empty() && arms[0].ends_tick() &&
                          std::all_of(arms.begin(), arms.end(), is_like_first) &&
                          has_shape(graph.effects[arms[0].effect], shift);
            if (shift.valid) {
                targets.clear();
                for (const TickGraph::Arm& arm : arms) targets.push_back(arm.target);
                const auto [row, is_new] = rows.try_emplace(targets, nodes_.size());
                if (is_new) nodes_.insert(nodes_.end(), targets.begin(), targets.end());
                shift.row = row->second;
            }
            by_node_.push_back(shift);
        }
        for (const std::uint32_t node : nodes_) table_.push_back(by_node_[node]);
    }

    bool covers_most_nodes() const {
        const auto valid =
            std::count_if(by_node_.begin(), by_node_.end(), [](Shift s) { return s.valid; });
        return 4 * valid > 3 * std::ssize(by_node_);
    }

    void operator()(GraphRun& run) const {
        std::array<std::uint8_t, 2 * max_burst + 1> zeros;
        std::array<std::uint8_t*, max_stacks + 1> tops{};
        auto burst = std::min<std::uint64_t>(run.ticks_left, max_burst);
        for (std::size_t s = 0; s < stacks_; ++s) {
            const Cursor& cursor = run.cursors[s];
            burst = std::min<std::uint64_t>(
                burst, 1 + std::min(cursor.top - cursor.low, cursor.high - cursor.top));
            tops[s] = cursor.top;
        }
        std::fill_n(zeros.begin(), 2 * burst + 1, 0);
        tops[idle] = &zeros[burst];

        const Shift* const table = table_.data();
        Shift shift = by_node_[run.node];
        std::size_t place = 0;
        std::uint64_t taken = 0;
        for (; taken < burst && shift.valid; ++taken) {
            place = shift.row + *tops[shift.popped]--;
            *++tops[shift.pushed] = shift.symbol;
            shift = table[place];
        }
        if (taken > 0) run.node = nodes_[place];
        run.ticks_left -= taken;
        for (std::size_t s = 0; s < stacks_; ++s) run.cursors[s].top = tops[s];
    }

private:
    static constexpr std::size_t max_burst = 512;

    std::size_t stacks_;
    std::vector<Shift> by_node_;
    /// Rows of the nodes that can follow, and each one's own tick.
    std::vector<std::uint32_t> nodes_;
    std::vector<Shift> table_;
};

}  // namespace

GraphRunner tabulate_graph(const TickGraph& graph) {
    if (graph.stacks.size() > max_stacks) return {};
    ShiftTable table(graph);
    if (!table.covers_most_nodes()) return {};
    return table;
}

}  // namespace satlin::host
