#include "analysis/explore/graph_builder.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace satlin::exploring {
namespace {

void append(std::string& key, std::integral auto... numbers) {
    std::array<char, (sizeof numbers + ...)> bytes;
    char* end = bytes.data();
    ((std::memcpy(end, &numbers, sizeof numbers), end += sizeof numbers), ...);
    key.append(bytes.data(), bytes.size());
}

}  // namespace

std::uint32_t GraphBuilder::node(const Values& values,
                                 const std::vector<TickGraph::Holder>& holders,
                                 const std::vector<KnownTop>& tops) {
    key_.clear();
    for (std::size_t s = 0; s < tops.size(); ++s) {
        append(key_, holders[s].neuron, tops[s].prefix, tops[s].count, tops[s].ended);
    }
    for (const auto& [neuron, value] : values) append(key_, neuron, value);
    const auto [entry, is_new] = nodes_.try_emplace(key_, graph.nodes.size());
    if (is_new) {
        graph.nodes.push_back({values, holders});
        unexplored_.emplace_back(entry->second, tops);
    }
    return entry->second;
}

TickGraph::Arm GraphBuilder::end_tick(std::uint32_t node,
                                      const std::vector<TickGraph::Edit>& edits) {
    key_.clear();
    for (const TickGraph::Edit& edit : edits) {
        append(key_, edit.stack, edit.clears, edit.pops, std::uint8_t(edit.pushes.size()));
        key_.append(edit.pushes.begin(), edit.pushes.end());
    }
    const auto [entry, is_new] = effects_.try_emplace(key_, graph.effects.size());
    if (is_new) graph.effects.push_back(edits);
    return {node, entry->second};
}

TickGraph::Arm GraphBuilder::branch(TickGraph::Branch branch,
                                    const std::vector<TickGraph::Arm>& arms) {
    if (std::equal(arms.begin() + 1, arms.end(), arms.begin())) return arms.front();
    key_.clear();
    append(key_, branch.on_input, branch.index, branch.depth);
    for (const TickGraph::Arm& arm : arms) append(key_, arm.target, arm.effect);
    const auto [entry, is_new] = branches_.try_emplace(key_, graph.branches.size());
    if (is_new) {
        branch.first_arm = graph.arms.size();
        branch.arm_count = arms.size();
        graph.branches.push_back(branch);
        graph.arms.insert(graph.arms.end(), arms.begin(), arms.end());
    }
    return {entry->second};
}

std::optional<std::pair<std::uint32_t, std::vector<KnownTop>>> GraphBuilder::take_unexplored() {
    if (unexplored_.empty()) return std::nullopt;
    auto newest = std::move(unexplored_.back());
    unexplored_.pop_back();
    return newest;
}

}  // namespace satlin::exploring
