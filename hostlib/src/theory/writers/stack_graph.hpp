#pragma once

#include <map>
#include <tuple>

#include "satlin/machine/reading.hpp"

namespace satlin {

/// A flow chart over binary stacks, one operation or test a node, from which a machine is made.
/// Equal operations with equal successors are one node, and a rule takes in as many operations as
/// it can, so that charts may be written plainly.
class StackGraph {
public:
    using Place = std::uint32_t;
    /// The outcome of a test that cannot happen. It gets no rule.
    static constexpr Place nowhere = UINT32_MAX;

    explicit StackGraph(std::size_t stacks) : stacks_(stacks) {}

    /// A place that `bind` defines later. The states that follow it are called after any `name`.
    Place label(std::string name = {});
    /// Returns the label.
    Place bind(Place label, Place to);

    Place push(std::size_t stack, bool bit, Place next);
    Place pop(std::size_t stack, Place next);
    Place peek(std::size_t stack, Place empty, Place zero, Place one);
    /// The same, and pops.
    Place take(std::size_t stack, Place empty, Place zero, Place one);
    /// Reads the word, and moves the head.
    Place scan(const std::vector<std::pair<HeadRule, Place>>& cases);
    /// A state with no rules. Each of `exits` is made a state too.
    Place stop(MachineState state, const std::vector<Place>& exits = {});

    /// What can be reached from `start`. Its kind and its letters are the caller's to set.
    ReadingMachine machine(Place start);
    /// The state of that machine at a test, a stop or an exit.
    StateId state_at(Place place) const;

private:
    enum class Kind : std::uint8_t { label, operation, peek, scan, stop };

    struct Node {
        Kind kind = Kind::label;
        std::vector<Place> next;
        std::size_t stack = 0;
        StackOp op = StackOp::keep;
        MachineState state;
        std::vector<HeadRule> heads;
    };

    Place add(Node node);
    Place operation(std::size_t stack, StackOp op, Place next);
    /// Follows labels, and keeps the last name met in `name`.
    Place resolve(Place place, std::string& name) const;
    StateId reach(ReadingMachine& made, Place place, std::string name);
    void add_rule(ReadingMachine& made, StateId from, std::size_t outcome);

    std::size_t stacks_;
    std::vector<Node> nodes_;
    std::map<std::tuple<std::size_t, StackOp, Place>, Place> operations_;
    std::map<Place, StateId> states_;
    /// By state: its node, and the stem of its name.
    std::vector<std::pair<Place, std::string>> reached_;
};

/// Lists of digits laid end to end on two stacks, with a head between two of the lists. On either
/// stack a digit d is a 1 over d, and a 0 ends a list. Past the end every list is empty.
struct ListTape {
    StackGraph& graph;
    std::size_t left = 0;
    std::size_t right = 0;

    StackGraph::Place put(std::size_t side, bool digit, StackGraph::Place next) const;
    /// Takes a digit, or else the list's end.
    StackGraph::Place get(std::size_t side, StackGraph::Place end, StackGraph::Place zero,
                          StackGraph::Place one) const;
    /// Moves the head over one list. Each digit is also pushed on any `copy`, inverted if asked.
    StackGraph::Place pass(Move move, StackGraph::Place next, std::optional<std::size_t> copy = {},
                           bool inverts = false) const;
};

}  // namespace satlin
