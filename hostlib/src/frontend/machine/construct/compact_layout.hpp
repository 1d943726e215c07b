#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// Which neuron of a compact net plays which part.
struct CompactLayout {
    /// The signal that is 1 if the program is at a node and has read at least `value` there.
    struct Level {
        Symbol value = 0;
        Signal signal;
    };

    struct NodeNeurons {
        Read read;
        /// Ascending from 0. The first is a let at a resting node.
        std::vector<Level> levels;
        /// The halt and output neurons that are 1 at this node.
        std::vector<Signal> flags;
        /// The stacks that have an extra zero on top at this halting node. Pushing it on the way
        /// in saves a kept copy that nothing else would use.
        std::vector<bool> padded;

        bool pads(std::size_t stack) const { return !padded.empty() && padded[stack]; }
    };

    struct StackNeurons {
        Symbol symbols = 2;
        std::uint32_t base = 4;
        std::optional<Signal> pushed;
        std::optional<Signal> popped;
        std::optional<Signal> kept;

        std::vector<Signal> copies() const;
    };

    std::vector<NodeNeurons> nodes;
    std::vector<StackNeurons> stacks;
    NodeId start = 0;
    std::size_t neurons = 0;

    /// The copy in which the encoding puts a stack.
    Signal holder(NodeId node, std::uint32_t stack) const;
};

std::shared_ptr<const Encoding> compact_encoding(CompactLayout layout);

}  // namespace satlin
