#pragma once

#include <array>
#include <functional>

#include "satlin/construct/translation.hpp"

namespace satlin {

/// The part of a program that listens to the lines D and V.
class Receiver {
public:
    /// Gives the program its lines, as port 0, and a resting node, from which it now starts.
    Receiver(StackProgram& program, std::size_t alphabet);

    /// A node for `listen`.
    NodeId add(std::string name);

    /// Makes `node` wait for the next symbol, whose place in the alphabet picks the action.
    /// If V is low the word has ended.
    void listen(NodeId node, const Action& on_end, const std::function<Action(Symbol)>& on_symbol);

    /// A node that gives one pulse on valid, with the verdict on data, and then rests.
    NodeId verdict(bool accepted);

    /// Node::outputs while `bit` is being sent.
    static std::uint32_t sending(bool bit) { return bit ? 3 : 2; }

private:
    void listen_from(NodeId node, Symbol prefix, std::uint32_t remaining,
                     const std::function<Action(Symbol)>& on_symbol);
    NodeId ignore_word();

    StackProgram& program_;
    std::size_t alphabet_;
    std::optional<NodeId> ignoring_;
    std::array<std::optional<NodeId>, 2> verdicts_;
};

}  // namespace satlin
