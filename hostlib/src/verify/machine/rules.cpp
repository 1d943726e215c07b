#include "verify/machine/rules.hpp"

#include <algorithm>
#include <tuple>

namespace satlin::proof {
namespace {

using Head = Landmark::Head;

void enter(Outcome& outcome, const Machine& machine, StateId id) {
    const MachineState& state = states_of(machine)[id];
    outcome.at.state = id;
    outcome.at.halted = state.halts;
    outcome.at.accepted = state.halts && state.accepts;
}

/// A stack machine stops if no rule fits the guess, even though one fits the other guess.
bool leaves_a_gap(const Machine& machine, const std::vector<Outcome>& found) {
    const auto* stack_machine = std::get_if<StackMachine>(&machine);
    if (stack_machine == nullptr || found.size() != 1) return found.empty();
    return stack_machine->rules[found[0].rule].guess.has_value();
}

}  // namespace

bool is_same_place(const Landmark& net, const Landmark& machine) {
    return std::tie(net.state, net.halted, net.stuck, net.accepted) ==
           std::tie(machine.state, machine.halted, machine.stuck, machine.accepted);
}

Word known_symbols(const Pile& pile, const Known& known) {
    Word word(pile.pushed.rbegin(), pile.pushed.rend());
    word.insert(word.end(), known.prefix().begin() + pile.popped, known.prefix().end());
    return word;
}

std::size_t deepest_look(const Machine& machine) {
    std::size_t depth = 4;
    if (const auto* automaton = std::get_if<Automaton>(&machine)) {
        for (const AutomatonRule& rule : automaton->rules) {
            depth = std::max({depth, rule.read.size() + 3, rule.pop.size() + 3});
        }
    }
    return depth;
}

RuleIndex index_rules(const Machine& machine) {
    RuleIndex index(states_of(machine).size());
    const auto fill = [&](const auto& any) {
        for (std::size_t i = 0; i < any.rules.size(); ++i) index[any.rules[i].from].push_back(i);
    };
    std::visit(fill, machine);
    return index;
}

std::optional<Symbol> SymbolicMachine::peek(const Outcome& at, std::size_t stack,
                                            std::size_t depth) {
    const Pile& pile = at.piles[stack];
    if (depth < pile.pushed.size()) return pile.pushed[pile.pushed.size() - 1 - depth];
    const std::size_t place = pile.popped + depth - pile.pushed.size();
    if (place < known_[stack].prefix().size()) return known_[stack].prefix()[place];
    if (!known_[stack].ended() && !wanted) wanted = stack;
    return std::nullopt;
}

std::optional<Symbol> SymbolicMachine::pop(Outcome& at, std::size_t stack) {
    const std::optional<Symbol> top = peek(at, stack);
    Pile& pile = at.piles[stack];
    if (!pile.pushed.empty()) {
        pile.pushed.pop_back();
    } else if (top) {
        ++pile.popped;
    }
    return top;
}

bool SymbolicMachine::has_on_top(const Outcome& at, std::size_t stack, const Word& word) {
    for (std::size_t depth = 0; depth < word.size(); ++depth) {
        if (peek(at, stack, depth) != word[depth]) return false;
    }
    return true;
}

void SymbolicMachine::align(Outcome& outcome, Head head) {
    for (std::size_t tape = 0; tape < outcome.heads.size(); ++tape) {
        const Head now = std::exchange(outcome.heads[tape], head);
        if (now == head) continue;
        const auto half = [&](Head side) { return 2 * tape + (side == Head::right ? 1 : 0); };
        const Symbol scanned =
            now == Head::held ? outcome.at.held : pop(outcome, half(now)).value_or(0);
        outcome.at.held = head == Head::held ? scanned : 0;
        if (head != Head::held) outcome.piles[half(head)].pushed.push_back(scanned);
    }
}

bool SymbolicMachine::applies(const TuringRule& rule, const Outcome& at) {
    for (std::size_t tape = 0; tape < rule.read.size(); ++tape) {
        if (peek(at, 2 * tape + 1).value_or(0) != rule.read[tape]) return false;
    }
    return true;
}

void SymbolicMachine::perform(const TuringRule& rule, Outcome& at) {
    for (std::size_t tape = 0; tape < rule.read.size(); ++tape) {
        pop(at, 2 * tape + 1);
        const Move move = rule.move[tape];
        at.piles[2 * tape + (move == Move::right ? 0 : 1)].pushed.push_back(rule.write[tape]);
        at.heads[tape] = move == Move::left ? Head::left : Head::right;
    }
}

bool SymbolicMachine::applies(const StackRule& rule, const Outcome& at) {
    for (std::size_t stack = 0; stack < rule.tops.size(); ++stack) {
        if (!rule.tops[stack]) continue;
        const std::optional<Symbol> bit = peek(at, stack);
        const Top top = !bit ? Top::empty : *bit == 0 ? Top::zero : Top::one;
        if (rule.tops[stack] != top) return false;
    }
    return true;
}

void SymbolicMachine::perform(const StackRule& rule, Outcome& at) {
    for (std::size_t stack = 0; stack < rule.ops.size(); ++stack) {
        if (rule.ops[stack] == StackOp::pop) pop(at, stack);
        if (rule.ops[stack] == StackOp::push0) at.piles[stack].pushed.push_back(0);
        if (rule.ops[stack] == StackOp::push1) at.piles[stack].pushed.push_back(1);
    }
}

bool SymbolicMachine::applies(const AutomatonRule& rule, const Outcome& at) {
    return has_on_top(at, 0, rule.read) && has_on_top(at, 1, rule.pop);
}

void SymbolicMachine::perform(const AutomatonRule& rule, Outcome& at) {
    for (std::size_t i = 0; i < rule.read.size(); ++i) pop(at, 0);
    for (std::size_t i = 0; i < rule.pop.size(); ++i) pop(at, 1);
    for (std::size_t i = rule.push.size(); i-- > 0;) at.piles[1].pushed.push_back(rule.push[i]);
}

Outcome SymbolicMachine::unchanged(const Landmark& from) const {
    const std::size_t tapes =
        std::holds_alternative<TuringMachine>(machine_) ? known_.size() / 2 : 0;
    Outcome same{.at = from,
                 .piles = std::vector<Pile>(known_.size()),
                 .heads = std::vector(tapes, from.head)};
    enter(same, machine_, from.state);
    return same;
}

std::vector<Outcome> SymbolicMachine::outcomes(const Landmark& from) {
    Outcome now = unchanged(from);
    align(now, Head::right);
    const bool is_automaton = std::holds_alternative<Automaton>(machine_);
    const bool accepts = states_of(machine_)[from.state].accepts && !(is_automaton && peek(now, 0));
    std::vector<Outcome> found;
    const auto try_rules = [&](const auto& any) {
        for (const std::size_t i : rules_[from.state]) {
            if (!applies(any.rules[i], now)) continue;
            Outcome& next = found.emplace_back(now);
            next.rule = i;
            perform(any.rules[i], next);
            enter(next, machine_, any.rules[i].to);
        }
    };
    if (!(is_automaton && accepts)) std::visit(try_rules, machine_);
    if (leaves_a_gap(machine_, found)) {
        now.at.halted = now.at.stuck = true;
        now.at.accepted = accepts;
        found.push_back(std::move(now));
    }
    return found;
}

}  // namespace satlin::proof
