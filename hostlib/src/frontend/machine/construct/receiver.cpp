#include "frontend/machine/construct/receiver.hpp"

namespace satlin {
namespace {

/// The port reads D + 2V.
constexpr Symbol v_high = 2;

}  // namespace

Receiver::Receiver(StackProgram& program, std::size_t alphabet)
    : program_(program), alphabet_(alphabet) {
    for (Node& node : program.nodes) {
        if (node.read.from == Read::From::port) ++node.read.index;
    }
    program.ports.insert(program.ports.begin(), {{"D"}, {"V"}});
    program.outputs = {"data", "valid"};
    program.rests = true;
    program.start = program.add("rest", Read::port(0));
}

NodeId Receiver::add(std::string name) {
    const NodeId node = program_.add(std::move(name), Read::port(0));
    std::fill_n(program_.nodes[node].actions.begin(), v_high, Action{program_.start});
    return node;
}

void Receiver::listen(NodeId node, const Action& on_end,
                      const std::function<Action(Symbol)>& on_symbol) {
    std::fill_n(program_.nodes[node].actions.begin(), v_high, on_end);
    listen_from(node, 0, index_bits(alphabet_) - 1, on_symbol);
}

void Receiver::listen_from(NodeId node, Symbol prefix, std::uint32_t remaining,
                           const std::function<Action(Symbol)>& on_symbol) {
    for (Symbol bit = 0; bit < 2; ++bit) {
        const Symbol code = 2 * prefix + bit;
        Action action;
        if (code << remaining >= alphabet_) {
            action.next = ignore_word();
        } else if (remaining == 0) {
            action = on_symbol(code);
        } else {
            action.next = add(program_.nodes[node].name + "_" + std::to_string(bit));
            listen_from(action.next, code, remaining - 1, on_symbol);
        }
        program_.nodes[node].actions[v_high + bit] = std::move(action);
    }
}

NodeId Receiver::ignore_word() {
    if (!ignoring_) ignoring_ = add("ignore");
    return *ignoring_;
}

NodeId Receiver::verdict(bool accepted) {
    std::optional<NodeId>& node = verdicts_[accepted ? 1 : 0];
    if (!node) {
        node = program_.add(accepted ? "say_yes" : "say_no");
        program_.nodes[*node].outputs = sending(accepted);
        program_.nodes[*node].actions[0].next = program_.start;
    }
    return *node;
}

}  // namespace satlin
