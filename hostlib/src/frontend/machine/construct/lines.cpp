#include "satlin/construct/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "frontend/machine/construct/receiver.hpp"
#include "frontend/machine/determinise.hpp"

namespace satlin {
namespace {

/// Gives a stack a bottom, so that its end can be found: every symbol moves up by one, and an
/// empty stack still acts as the old 0.
void add_bottom(StackProgram& program, std::uint32_t stack) {
    ++program.stacks[stack].symbols;
    program.stacks[stack].has_bottom = true;
    for (Node& node : program.nodes) {
        for (Action& action : node.actions) {
            for (Push& push : action.pushes) push.symbol += push.stack == stack ? 1 : 0;
        }
        if (node.read == Read::stack(stack)) {
            node.actions.insert(node.actions.begin(), Action(node.actions[0]));
        }
    }
}

void move_to_front(StackProgram& program, std::uint32_t stack) {
    const auto renumber = [&](std::uint32_t& index) {
        if (index <= stack) index = index == stack ? 0 : index + 1;
    };
    std::rotate(program.stacks.begin(), program.stacks.begin() + stack,
                program.stacks.begin() + stack + 1);
    for (Node& node : program.nodes) {
        if (node.read.from == Read::From::stack) renumber(node.read.index);
        for (Action& action : node.actions) {
            for (Push& push : action.pushes) renumber(push.stack);
        }
    }
}

/// Builds a prologue that loads the word, and an epilogue that unloads the answer, around a
/// machine's program. On the stacks that they use, the source's symbol s is s + 1.
class Frame {
public:
    explicit Frame(const Machine& machine)
        : machine_(machine),
          alphabet_(input_symbols_of(machine)),
          translation_(translate(machine)),
          program_(translation_.program),
          machine_start_(program_.start),
          has_tape_(translation_.correspondence.has_tapes),
          word_(has_tape_ ? 1 : 0) {
        program_.outputs.clear();
        if (const auto* automaton = std::get_if<Automaton>(&machine)) {
            for (const Symbol symbol : automaton->initial_stack) push_first({1, symbol + 1});
        }
        if (!has_tape_) return;
        // The word is loaded on the right half, even if the machine starts as if it had moved left.
        if (program_.nodes[machine_start_].read == Read::stack(0))
            machine_start_ = copy_of(machine_start_, "begin", Read::stack(word_));
        add_bottom(program_, 0);
        add_bottom(program_, 1);
    }

    /// Symbols are pushed on the spare stack as they come, then moved across.
    StackProgram for_lines() && {
        const std::uint32_t spare = spare_stack();
        Receiver receiver(program_, alphabet_.size());
        const NodeId receive = receiver.add("receive");
        const auto push = [&](Symbol place) {
            return Action{receive, {{spare, alphabet_[place] + 1}}};
        };
        receiver.listen(program_.start, {program_.start}, push);
        receiver.listen(receive, {move_all("load", spare, word_, machine_start_)}, push);
        if (is_recogniser(machine_)) {
            on_halting([&](const Landmark& end) { return Action{receiver.verdict(end.accepted)}; });
        } else {
            finish_with(sender(), word_, spare);
        }
        return std::move(program_);
    }

    /// The bits lie on a stack of their own, the last on top, so symbols are read backwards.
    StackProgram for_bit_stack() && {
        const std::uint32_t spare = is_recogniser(machine_) ? word_ : spare_stack();
        bits_ = add_stack({"bits", 3, true});
        const NodeId done = program_.add_halting("done");
        program_.start = program_.add("load", Read::stack(bits_));
        unpack(program_.start, 0, 0, clear("ignore", bits_, done));
        program_.nodes[program_.start].actions[0].next = machine_start_;
        if (is_recogniser(machine_)) {
            on_halting([&](const Landmark& end) {
                return Action{done, {{bits_, end.accepted ? 2U : 1U}}};
            });
        } else if (has_tape_) {
            finish_with(packer(spare, done), spare, word_);
        } else {
            const NodeId reverse = move_all("reverse", word_, spare, packer(spare, done));
            finish_with(clear("clear", spare, reverse), spare, word_);
        }
        move_to_front(program_, bits_);
        return std::move(program_);
    }

private:
    /// Puts a push before all that the machine does. The net starts with empty stacks.
    void push_first(Push push) {
        if (program_.nodes[machine_start_].read == Read::stack(push.stack)) start_with({});
        start_with({push});
    }

    void start_with(std::vector<Push> pushes) {
        const NodeId node = program_.add("prepare");
        program_.nodes[node].actions = {{machine_start_, std::move(pushes)}};
        machine_start_ = node;
    }

    std::uint32_t add_stack(ProgramStack stack) {
        program_.stacks.push_back(std::move(stack));
        return static_cast<std::uint32_t>(program_.stacks.size() - 1);
    }

    /// A stack with the word's symbols that is empty when the machine starts.
    std::uint32_t spare_stack() {
        if (has_tape_) return 0;
        if (std::holds_alternative<StackMachine>(machine_) && program_.stacks.size() > 1) return 1;
        return add_stack({"spare", program_.stacks[word_].symbols, true});
    }

    /// A node that pops `stack` until it is empty, with an action for each of its symbols.
    NodeId loop(std::string name, std::uint32_t stack, NodeId then,
                const std::function<Action(NodeId self, Symbol symbol)>& each) {
        const NodeId node = program_.add(std::move(name), Read::stack(stack));
        std::vector<Action> actions{{then}};
        for (Symbol symbol = 0; symbol + 1 < program_.stacks[stack].symbols; ++symbol) {
            actions.push_back(each(node, symbol));
        }
        program_.nodes[node].actions = std::move(actions);
        return node;
    }

    NodeId move_all(std::string name, std::uint32_t from, std::uint32_t to, NodeId then) {
        return loop(std::move(name), from, then, [&](NodeId self, Symbol symbol) {
            return Action{self, {{to, symbol + 1}}};
        });
    }

    NodeId clear(std::string name, std::uint32_t stack, NodeId then) {
        return loop(std::move(name), stack, then, [](NodeId self, Symbol) { return Action{self}; });
    }

    NodeId copy_of(NodeId like, std::string name, Read read) {
        const NodeId node = program_.add(std::move(name), read);
        program_.nodes[node].actions = program_.nodes[like].actions;
        return node;
    }

    /// A node that drops the blanks on top, and acts as `like` on anything else.
    NodeId skip_blanks(NodeId like) {
        const NodeId node =
            copy_of(like, program_.nodes[like].name + "_trim", program_.nodes[like].read);
        program_.nodes[node].actions[1] = {node};
        return node;
    }

    void on_halting(const std::function<Action(const Landmark&)>& action_for) {
        const auto& landmarks = translation_.correspondence.landmarks;
        for (NodeId id = 0; id < landmarks.size(); ++id) {
            const std::optional<Landmark>& end = landmarks[id];
            if (!end || !end->halted) continue;
            const Action action = action_for(*end);
            program_.nodes[id].halts = false;
            program_.nodes[id].outputs = 0;
            program_.nodes[id].actions = {action};
        }
    }

    /// On halting, goes to `unload`. A tape is first gathered on the half `near`, which `unload`
    /// pops, by way of the half `far`; each pass drops the blanks at one end.
    void finish_with(NodeId unload, std::uint32_t near, std::uint32_t far) {
        NodeId first = unload;
        if (has_tape_) {
            const NodeId back = move_all("gather_back", far, near, skip_blanks(unload));
            first = move_all("gather", near, far, skip_blanks(back));
        }
        on_halting([&](const Landmark& end) {
            if (end.head != Landmark::Head::held) return Action{first};
            return Action{first, {{far, end.held + 1}}};
        });
    }

    /// Sends the word stack. A symbol's last bit goes out as the next symbol is popped, so valid
    /// never falls in between.
    NodeId sender() {
        const std::array last_bit{program_.add("send_0", Read::stack(word_)),
                                  program_.add("send_1", Read::stack(word_))};
        std::map<std::pair<std::uint32_t, Symbol>, NodeId> by_suffix;
        const auto first_bit = [&](NodeId, Symbol symbol) {
            NodeId next = last_bit[symbol % 2];
            for (std::uint32_t i = 1; i < index_bits(symbols_of(machine_).size()); ++i) {
                const auto [place, is_new] = by_suffix.try_emplace({i, symbol % (2U << i)});
                if (is_new) {
                    place->second =
                        program_.add(fmt::format("send_{:0{}b}", place->first.second, i + 1));
                    program_.nodes[place->second].outputs =
                        Receiver::sending((symbol >> i & 1) != 0);
                    program_.nodes[place->second].actions[0].next = next;
                }
                next = place->second;
            }
            return Action{next};
        };
        const NodeId send = loop("send", word_, program_.start, first_bit);
        for (const NodeId node : last_bit) {
            program_.nodes[node].actions = program_.nodes[send].actions;
            program_.nodes[node].outputs = Receiver::sending(node == last_bit[1]);
        }
        return send;
    }

    /// Fills in the node that has popped the low `done` bits, `low`, of a symbol's code.
    void unpack(NodeId node, Symbol low, std::uint32_t done, NodeId malformed) {
        program_.nodes[node].actions[0].next = malformed;
        for (Symbol bit = 0; bit < 2; ++bit) {
            const Symbol code = low | bit << done;
            Action action{malformed};
            if (code < alphabet_.size() && done + 1 == index_bits(alphabet_.size())) {
                action = {program_.start, {{word_, alphabet_[code] + 1}}};
            } else if (code < alphabet_.size()) {
                action.next = program_.add(program_.nodes[node].name + "_" + std::to_string(bit),
                                           Read::stack(bits_));
                unpack(action.next, code, done + 1, malformed);
            }
            program_.nodes[node].actions[bit + 1] = std::move(action);
        }
    }

    /// Moves a stack that has the answer's last symbol on top to the stack of bits.
    NodeId packer(std::uint32_t from, NodeId then) {
        return loop("pack", from, then, [&](NodeId self, Symbol symbol) {
            NodeId next = self;
            for (std::uint32_t i = index_bits(symbols_of(machine_).size()) - 1; i > 0; --i) {
                const NodeId node = program_.add(fmt::format("pack_{}_{}", symbol, i));
                program_.nodes[node].actions = {{next, {{bits_, (symbol >> i & 1) + 1}}}};
                next = node;
            }
            return Action{next, {{bits_, symbol % 2 + 1}}};
        });
    }

    const Machine& machine_;
    Word alphabet_;
    Translation translation_;
    StackProgram& program_;
    NodeId machine_start_;
    bool has_tape_;
    /// The stack on which the machine finds its input.
    std::uint32_t word_;
    std::uint32_t bits_ = 0;
};

/// A DFA follows the word as it comes, and so needs no stack.
StackProgram dfa_on_lines(const Automaton& dfa) {
    StackProgram program;
    Receiver receiver(program, dfa.symbols.size());
    Transitions table = transitions_of(dfa);
    const auto lost = static_cast<StateId>(table.size());
    table.emplace_back(dfa.symbols.size());
    std::map<StateId, NodeId> nodes;
    std::vector<std::pair<NodeId, StateId>> pending{{program.start, dfa.start}};
    while (!pending.empty()) {
        const NodeId node = pending.back().first;
        const StateId state = pending.back().second;
        pending.pop_back();
        const bool accepts = state != lost && dfa.states[state].accepts;
        const NodeId on_end = node == program.start ? node : receiver.verdict(accepts);
        receiver.listen(node, {on_end}, [&](Symbol symbol) {
            const StateId next = table[state][symbol].value_or(lost);
            const auto [place, is_new] = nodes.try_emplace(next);
            if (is_new) {
                place->second = receiver.add(next == lost ? "lost" : dfa.states[next].name);
                pending.emplace_back(place->second, next);
            }
            return Action{place->second};
        });
    }
    return program;
}

}  // namespace

StackProgram line_program(const Machine& machine) {
    const auto* automaton = std::get_if<Automaton>(&machine);
    if (automaton != nullptr && is_dfa(*automaton)) return dfa_on_lines(*automaton);
    return Frame(machine).for_lines();
}

StackProgram bit_stack_program(const Machine& machine) {
    return Frame(machine).for_bit_stack();
}

}  // namespace satlin
