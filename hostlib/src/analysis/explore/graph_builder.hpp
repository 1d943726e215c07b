#pragma once

#include <unordered_map>

#include "analysis/explore/claim.hpp"

namespace satlin::exploring {

/// Assembles a TickGraph in which equal nodes, branches and effects are stored once.
class GraphBuilder {
public:
    /// The node for this state. A new one is queued to be explored.
    std::uint32_t node(const Values& values, const std::vector<TickGraph::Holder>& holders,
                       const std::vector<KnownTop>& tops);
    TickGraph::Arm end_tick(std::uint32_t node, const std::vector<TickGraph::Edit>& edits);
    /// Fills in the arms of `branch`; one whose arms are all the same is left out.
    TickGraph::Arm branch(TickGraph::Branch branch, const std::vector<TickGraph::Arm>& arms);

    /// Takes the newest node first, so that a neuron that grows without end is soon found.
    std::optional<std::pair<std::uint32_t, std::vector<KnownTop>>> take_unexplored();

    TickGraph graph;

private:
    std::unordered_map<std::string, std::uint32_t> nodes_;
    std::unordered_map<std::string, std::uint32_t> branches_;
    std::unordered_map<std::string, std::uint32_t> effects_;
    std::vector<std::pair<std::uint32_t, std::vector<KnownTop>>> unexplored_;
    std::string key_;
};

}  // namespace satlin::exploring
