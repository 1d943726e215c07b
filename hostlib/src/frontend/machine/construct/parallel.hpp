#pragma once

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// A net that follows all paths of a letterwise NFA at once, and so stays small where the DFA
/// would not. It has a neuron for "in state q, having just read a". Its input, outputs and timing
/// are those of a streamed DFA's net, except that it always reads to the end of the word.
struct ParallelNet {
    Net net;
    /// For each state, the neurons that say that some path is there.
    std::vector<std::vector<std::size_t>> members;
};

ParallelNet parallel_net(const Automaton& nfa);

}  // namespace satlin
