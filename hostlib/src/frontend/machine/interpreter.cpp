#include "satlin/machine/interpreter.hpp"

#include <algorithm>
#include <set>

#include "satlin/machine/reading.hpp"

namespace satlin {
namespace {

/// A configuration in which a step takes constant time: every stack has its top at the back, and
/// a tape is two stacks, the second with the head's cell on top and neither ending in blanks.
struct Working {
    StateId state = 0;
    std::vector<Word> stacks;

    auto operator<=>(const Working&) const = default;  // NOLINT(modernize-use-nullptr)
};

Working to_working(const Configuration& configuration) {
    Working working{configuration.state, configuration.stacks};
    for (const Tape& tape : configuration.tapes) {
        auto [left, right] = halves(tape);
        working.stacks.push_back(std::move(left));
        working.stacks.push_back(std::move(right));
    }
    for (Word& stack : working.stacks) std::ranges::reverse(stack);
    return working;
}

Configuration from_working(const Machine& machine, Working working) {
    for (Word& stack : working.stacks) std::ranges::reverse(stack);
    if (!std::holds_alternative<TuringMachine>(machine)) {
        return {working.state, {}, std::move(working.stacks)};
    }
    Configuration configuration{working.state};
    for (std::size_t i = 0; i < working.stacks.size(); i += 2) {
        configuration.tapes.push_back(joined(working.stacks[i], working.stacks[i + 1]));
    }
    return configuration;
}

Symbol take(Word& stack) {
    if (stack.empty()) return 0;
    const Symbol top = stack.back();
    stack.pop_back();
    return top;
}

void put_cell(Word& half, Symbol symbol) {
    if (symbol != 0 || !half.empty()) half.push_back(symbol);
}

bool applies(const TuringRule& rule, const Working& at) {
    for (std::size_t i = 0; i < rule.read.size(); ++i) {
        const Word& right = at.stacks[2 * i + 1];
        if (rule.read[i] != (right.empty() ? 0 : right.back())) return false;
    }
    return true;
}

void perform(const TuringRule& rule, Working& at) {
    for (std::size_t i = 0; i < rule.read.size(); ++i) {
        Word& left = at.stacks[2 * i];
        Word& right = at.stacks[2 * i + 1];
        take(right);
        put_cell(rule.move[i] == Move::right ? left : right, rule.write[i]);
        if (rule.move[i] == Move::left) put_cell(right, take(left));
    }
}

bool applies(const StackRule& rule, const Working& at) {
    for (std::size_t i = 0; i < rule.tops.size(); ++i) {
        const Word& stack = at.stacks[i];
        const Top top = stack.empty() ? Top::empty : static_cast<Top>(stack.back() + 1);
        if (rule.tops[i].value_or(top) != top) return false;
    }
    return true;
}

void perform(const StackRule& rule, Working& at) {
    for (std::size_t i = 0; i < rule.ops.size(); ++i) {
        if (rule.ops[i] == StackOp::pop) take(at.stacks[i]);
        if (rule.ops[i] == StackOp::push0) at.stacks[i].push_back(0);
        if (rule.ops[i] == StackOp::push1) at.stacks[i].push_back(1);
    }
}

bool on_top(const Word& word, const Word& stack) {
    return word.size() <= stack.size() && std::equal(word.begin(), word.end(), stack.rbegin());
}

bool applies(const AutomatonRule& rule, const Working& at) {
    return on_top(rule.read, at.stacks.front()) && on_top(rule.pop, at.stacks.back());
}

void perform(const AutomatonRule& rule, Working& at) {
    at.stacks.front().resize(at.stacks.front().size() - rule.read.size());
    Word& stack = at.stacks.back();
    stack.resize(stack.size() - rule.pop.size());
    stack.insert(stack.end(), rule.push.rbegin(), rule.push.rend());
}

template <typename Kind>
class Interpreter {
public:
    using Rule = typename decltype(Kind::rules)::value_type;

    explicit Interpreter(const Kind& machine) : machine_(machine), rules_(machine.states.size()) {
        for (const Rule& rule : machine.rules) rules_[rule.from].push_back(&rule);
    }

    bool accepts(const Working& at) const {
        const bool input_remains = std::is_same_v<Kind, Automaton> && !at.stacks[0].empty();
        return machine_.states[at.state].accepts && !input_remains;
    }

    /// Valid until the next call.
    const std::vector<const Rule*>& choices(const Working& at) {
        choices_.clear();
        if (machine_.states[at.state].halts) return choices_;
        if (std::is_same_v<Kind, Automaton> && accepts(at)) return choices_;
        for (const Rule* rule : rules_[at.state]) {
            if (applies(*rule, at)) choices_.push_back(rule);
        }
        return choices_;
    }

    static Working after(const Rule& rule, Working at) {
        perform(rule, at);
        at.state = rule.to;
        return at;
    }

private:
    const Kind& machine_;
    std::vector<std::vector<const Rule*>> rules_;
    std::vector<const Rule*> choices_;
};

struct End {
    Working at;
    std::uint64_t steps = 0;
    bool halted = false;
    bool accepted = false;
};

template <typename Kind>
End follow(Interpreter<Kind> interpreter, Working at, std::uint64_t max_steps) {
    for (std::uint64_t steps = 0;; ++steps) {
        const auto& choices = interpreter.choices(at);
        if (choices.empty()) return {at, steps, true, interpreter.accepts(at)};
        if (steps == max_steps) return {std::move(at), steps};
        at = interpreter.after(*choices[0], std::move(at));
    }
}

template <typename Kind>
End search(Interpreter<Kind> interpreter, const Working& start, std::uint64_t max_steps) {
    std::set<Working> seen{start};
    std::vector<Working> level{start};
    // A stack machine stops if no rule fits the guess, even though one fits the other guess.
    const auto can_stop = [](const auto& choices) {
        if constexpr (std::is_same_v<Kind, StackMachine>) {
            if (choices.size() == 1) return choices[0]->guess.has_value();
        }
        return choices.empty();
    };
    for (std::uint64_t steps = 0;; ++steps) {
        std::vector<Working> next;
        for (const Working& at : level) {
            const auto& choices = interpreter.choices(at);
            if (can_stop(choices) && interpreter.accepts(at)) return {at, steps, true, true};
            for (const auto* rule : choices) {
                Working successor = interpreter.after(*rule, at);
                if (seen.insert(successor).second) next.push_back(std::move(successor));
            }
        }
        if (next.empty() || steps == max_steps) return {level.back(), steps, next.empty()};
        level = std::move(next);
    }
}

bool has_choice(const TuringMachine& machine) {
    std::set<std::pair<StateId, Word>> seen;
    return std::ranges::any_of(machine.rules, [&](const TuringRule& rule) {
        return !machine.states[rule.from].halts && !seen.emplace(rule.from, rule.read).second;
    });
}

bool has_choice(const StackMachine& machine) {
    return std::ranges::any_of(machine.rules,
                               [](const StackRule& rule) { return rule.guess.has_value(); });
}

bool has_choice(const Automaton& machine) {
    const auto overlap = [](const Word& a, const Word& b) {
        return std::equal(a.begin(), a.begin() + std::min(a.size(), b.size()), b.begin());
    };
    std::vector<std::vector<const AutomatonRule*>> earlier(machine.states.size());
    for (const AutomatonRule& rule : machine.rules) {
        for (const AutomatonRule* other : earlier[rule.from]) {
            if (overlap(rule.read, other->read) && overlap(rule.pop, other->pop)) return true;
        }
        earlier[rule.from].push_back(&rule);
    }
    return false;
}

}  // namespace

bool is_nondeterministic(const Machine& machine) {
    return std::visit([](const auto& any) { return has_choice(any); }, machine);
}

std::vector<Configuration> successors(const Machine& machine, const Configuration& configuration) {
    const Working at = to_working(configuration);
    std::vector<Configuration> found;
    const auto expand = [&](const auto& any) {
        Interpreter interpreter(any);
        for (const auto* rule : interpreter.choices(at)) {
            found.push_back(from_working(machine, interpreter.after(*rule, at)));
        }
    };
    std::visit(expand, machine);
    return found;
}

ReadingRun interpret(const ReadingMachine& machine, const Word& word, std::uint64_t max_steps) {
    validate(machine);
    const StackMachine& work = machine.work;
    Interpreter interpreter(work);
    Working at{work.start, std::vector<Word>(work.stacks)};
    // The letters are at 1 to n, between begin and end.
    std::size_t position = 1;
    for (ReadingRun run;; ++run.steps) {
        const HeadPlace place = position == 0            ? HeadPlace::begin
                                : position > word.size() ? HeadPlace::end
                                                         : HeadPlace::letter;
        const auto head_of = [&](const StackRule* rule) {
            return machine.heads[rule - work.rules.data()];
        };
        const auto& choices = interpreter.choices(at);
        const auto rule = std::ranges::find_if(choices, [&](const StackRule* choice) {
            const HeadRule head = head_of(choice);
            return head.place.value_or(place) == place &&
                   (!head.letter || head.letter == word[position - 1]);
        });
        if (rule == choices.end()) return {true, interpreter.accepts(at), run.steps, run.cells};
        if (run.steps == max_steps) return run;
        if (head_of(*rule).move == Move::left && place != HeadPlace::begin) --position;
        if (head_of(*rule).move == Move::right && place != HeadPlace::end) ++position;
        at = interpreter.after(**rule, std::move(at));
        for (const Word& stack : at.stacks) run.cells = std::max(run.cells, stack.size());
    }
}

Snapshot interpret(const Machine& machine, const MachineInput& input, std::uint64_t max_steps) {
    validate(machine, input);
    const Working start = to_working(start_configuration(machine, input));
    const auto run = [&](const auto& any) {
        return has_choice(any) ? search(Interpreter(any), start, max_steps)
                               : follow(Interpreter(any), start, max_steps);
    };
    End end = std::visit(run, machine);
    Snapshot snapshot =
        make_snapshot(machine, from_working(machine, std::move(end.at)), end.steps, end.halted);
    snapshot.accepted = end.accepted;
    return snapshot;
}

}  // namespace satlin
