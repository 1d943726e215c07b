#include "theory/writers/stack_graph.hpp"

#include "frontend/machine/files/machine_files.hpp"

namespace satlin {

using Place = StackGraph::Place;

Place StackGraph::add(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<Place>(nodes_.size() - 1);
}

Place StackGraph::label(std::string name) {
    return add({.next = {nowhere}, .state = {std::move(name)}});
}

Place StackGraph::bind(Place label, Place to) {
    nodes_[label].next = {to};
    return label;
}

Place StackGraph::operation(std::size_t stack, StackOp op, Place next) {
    if (next == nowhere) return nowhere;
    const auto [found, is_new] = operations_.try_emplace({stack, op, next});
    if (is_new) found->second = add({Kind::operation, {next}, stack, op});
    return found->second;
}

Place StackGraph::push(std::size_t stack, bool bit, Place next) {
    return operation(stack, bit ? StackOp::push1 : StackOp::push0, next);
}

Place StackGraph::pop(std::size_t stack, Place next) {
    return operation(stack, StackOp::pop, next);
}

Place StackGraph::peek(std::size_t stack, Place empty, Place zero, Place one) {
    return add({Kind::peek, {empty, zero, one}, stack});
}

Place StackGraph::take(std::size_t stack, Place empty, Place zero, Place one) {
    const Place after_zero = pop(stack, zero);
    return peek(stack, empty, after_zero, pop(stack, one));
}

Place StackGraph::scan(const std::vector<std::pair<HeadRule, Place>>& cases) {
    Node node{Kind::scan};
    for (const auto& [head, next] : cases) {
        node.heads.push_back(head);
        node.next.push_back(next);
    }
    return add(std::move(node));
}

Place StackGraph::stop(MachineState state, const std::vector<Place>& exits) {
    return add({.kind = Kind::stop, .next = exits, .state = std::move(state)});
}

Place StackGraph::resolve(Place place, std::string& name) const {
    for (; nodes_.at(place).kind == Kind::label; place = nodes_[place].next[0])
        if (!nodes_[place].state.name.empty()) name = nodes_[place].state.name;
    return place;
}

StateId StackGraph::state_at(Place place) const {
    std::string name;
    return states_.at(resolve(place, name));
}

StateId StackGraph::reach(ReadingMachine& made, Place place, std::string name) {
    place = resolve(place, name);
    const auto [found, is_new] = states_.try_emplace(place, reached_.size());
    if (!is_new) return found->second;
    made.work.states.push_back(nodes_[place].kind == Kind::stop
                                   ? nodes_[place].state
                                   : MachineState{fmt::format("{}_{}", name, found->second)});
    made.work.is_recogniser |= made.work.states.back().accepts;
    reached_.emplace_back(place, std::move(name));
    return found->second;
}

void StackGraph::add_rule(ReadingMachine& made, StateId from, std::size_t outcome) {
    auto [place, name] = reached_[from];
    const Node& node = nodes_[place];
    StackRule rule{
        from, std::vector<std::optional<Top>>(stacks_), {}, std::vector(stacks_, StackOp::keep)};
    if (node.kind == Kind::peek) rule.tops[node.stack] = static_cast<Top>(outcome);
    if (node.kind == Kind::operation) rule.ops[node.stack] = node.op;
    for (place = resolve(node.next[outcome], name);
         nodes_[place].kind == Kind::operation && rule.ops[nodes_[place].stack] == StackOp::keep;
         place = resolve(nodes_[place].next[0], name))
        rule.ops[nodes_[place].stack] = nodes_[place].op;
    rule.to = reach(made, place, name);
    made.work.rules.push_back(std::move(rule));
    made.heads.push_back(node.kind == Kind::scan ? node.heads[outcome]
                                                 : HeadRule{.move = Move::stay});
    check_rule_count(made.heads.size());
}

ReadingMachine StackGraph::machine(Place start) {
    ReadingMachine made{.work = {.stacks = stacks_}};
    reach(made, start, "start");
    for (StateId state = 0; state < reached_.size(); ++state) {
        const Node& node = nodes_[reached_[state].first];
        for (std::size_t outcome = 0; outcome < node.next.size(); ++outcome) {
            if (node.kind == Kind::stop) {
                reach(made, node.next[outcome], node.state.name);
            } else if (node.next[outcome] != nowhere) {
                add_rule(made, state, outcome);
            }
        }
    }
    return made;
}

Place ListTape::put(std::size_t side, bool digit, Place next) const {
    return graph.push(side, digit, graph.push(side, true, next));
}

Place ListTape::get(std::size_t side, Place end, Place zero, Place one) const {
    return graph.take(side, end, end, graph.take(side, StackGraph::nowhere, zero, one));
}

Place ListTape::pass(Move move, Place next, std::optional<std::size_t> copy, bool inverts) const {
    const std::size_t from = move == Move::right ? right : left;
    const std::size_t to = move == Move::right ? left : right;
    const Place again = graph.label();
    const auto keep = [&](bool digit) {
        const Place kept = put(to, digit, again);
        return copy ? graph.push(*copy, digit != inverts, kept) : kept;
    };
    const Place zero = keep(false);
    return graph.push(to, false, graph.bind(again, get(from, next, zero, keep(true))));
}

}  // namespace satlin
