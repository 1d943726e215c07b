#include "support/random_machine.hpp"

#include "satlin/machine/machine.hpp"

namespace satlin::testing {
namespace {

std::uint32_t below(std::mt19937_64& random, std::size_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
}

bool chance(std::mt19937_64& random, double probability) {
    return below(random, 1000) < probability * 1000;
}

Word random_word(std::mt19937_64& random, std::size_t length, std::size_t symbols) {
    Word word(length);
    for (Symbol& symbol : word) symbol = below(random, symbols);
    return word;
}

std::vector<std::string> names(char first, std::size_t count) {
    std::vector<std::string> all(count);
    for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<char>(first + i);
    return all;
}

std::vector<MachineState> random_states(std::mt19937_64& random, std::size_t count, bool halting) {
    std::vector<MachineState> states(count);
    for (std::size_t i = 0; i < count; ++i) {
        states[i] = {"q" + std::to_string(i), false, chance(random, halting ? 0.1 : 0.4)};
    }
    if (halting) states.insert(states.end(), {{"yes", true, true}, {"no", true, false}});
    return states;
}

StateId random_target(std::mt19937_64& random, const MachineShape& shape) {
    if (!chance(random, shape.halting)) return below(random, shape.states);
    return static_cast<StateId>(shape.states) + below(random, 2);
}

int rule_count(std::mt19937_64& random, const MachineShape& shape) {
    if (chance(random, shape.missing)) return 0;
    return chance(random, shape.doubled) ? 2 : 1;
}

/// Counts through all words of one length. False after the last.
bool advance(Word& word, std::size_t symbols) {
    for (Symbol& symbol : word) {
        if (++symbol < symbols) return true;
        symbol = 0;
    }
    return false;
}

/// Splits on stacks from `first` on, leaving some of them unread.
void add_stack_rules(std::mt19937_64& random, const MachineShape& shape, StackRule rule,
                     std::size_t first, std::vector<StackRule>& rules) {
    for (std::size_t i = first; i < shape.stores; ++i) {
        if (chance(random, 0.3)) continue;
        for (const Top top : {Top::empty, Top::zero, Top::one}) {
            rule.tops[i] = top;
            add_stack_rules(random, shape, rule, i + 1, rules);
        }
        return;
    }
    const int count = rule_count(random, shape);
    for (int i = 0; i < count; ++i) {
        if (count == 2) rule.guess = i == 1;
        for (StackOp& op : rule.ops) op = static_cast<StackOp>(below(random, 4));
        rule.to = random_target(random, shape);
        if (count == 1 || !chance(random, shape.missing)) rules.push_back(rule);
    }
}

}  // namespace

TuringMachine random_turing_machine(std::mt19937_64& random, const MachineShape& shape) {
    TuringMachine machine{.states = random_states(random, shape.states, true),
                          .symbols = names('0', shape.symbols),
                          .tapes = shape.stores};
    for (Symbol i = 0; i < shape.symbols; ++i) machine.input_symbols.push_back(i);
    const std::vector moves{Move::left, Move::right, Move::stay};
    for (StateId from = 0; from < shape.states; ++from) {
        Word read(shape.stores);
        do {
            for (int count = rule_count(random, shape); count > 0; --count) {
                TuringRule rule{from, read, random_word(random, shape.stores, shape.symbols)};
                rule.move.resize(shape.stores);
                for (Move& move : rule.move) move = moves[below(random, shape.stay_moves ? 3 : 2)];
                rule.to = random_target(random, shape);
                machine.rules.push_back(std::move(rule));
            }
        } while (advance(read, shape.symbols));
    }
    return machine;
}

StackMachine random_stack_machine(std::mt19937_64& random, const MachineShape& shape) {
    StackMachine machine{.states = random_states(random, shape.states, true),
                         .stacks = shape.stores};
    for (StateId from = 0; from < shape.states; ++from) {
        StackRule rule{from};
        rule.tops.resize(shape.stores);
        rule.ops.resize(shape.stores);
        add_stack_rules(random, shape, rule, 0, machine.rules);
    }
    return machine;
}

Automaton random_automaton(std::mt19937_64& random, const MachineShape& shape) {
    Automaton machine{.states = random_states(random, shape.states, false),
                      .symbols = names('a', shape.symbols)};
    if (shape.stores > 0) {
        machine.stack_symbols = {"Z", "X"};
        machine.initial_stack = {0};
    }
    for (StateId from = 0; from < shape.states; ++from) {
        for (Symbol symbol = 0; symbol < shape.symbols; ++symbol) {
            for (int count = rule_count(random, shape); count > 0; --count) {
                AutomatonRule rule{
                    .from = from, .read = {symbol}, .to = below(random, shape.states)};
                if (count == 2) rule.read = random_word(random, below(random, 3), shape.symbols);
                if (shape.stores > 0) {
                    rule.pop = random_word(random, below(random, count + 1), 2);
                    rule.push = random_word(random, below(random, 3), 2);
                }
                machine.rules.push_back(std::move(rule));
            }
        }
    }
    return machine;
}

MachineInput random_input(std::mt19937_64& random, const Machine& machine, std::size_t longest) {
    const Word alphabet = input_symbols_of(machine);
    MachineInput input{random_word(random, below(random, longest + 1), alphabet.size())};
    for (Symbol& symbol : input.word) symbol = alphabet[symbol];
    return input;
}

}  // namespace satlin::testing
