#include <algorithm>

#include "satlin/machine/reading.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

void require(bool condition, std::string_view cause) {
    if (!condition) throw InputError("the machine is malformed: {}", cause);
}

void check_word(const Word& word, std::size_t symbols) {
    require(std::ranges::all_of(word, [&](Symbol symbol) { return symbol < symbols; }),
            "a symbol is outside its alphabet");
}

void check_rules(const TuringMachine& machine) {
    require(machine.tapes > 0 && !machine.symbols.empty(), "it needs a tape and a blank");
    check_word(machine.input_symbols, machine.symbols.size());
    for (const TuringRule& rule : machine.rules) {
        require(rule.read.size() == machine.tapes && rule.write.size() == machine.tapes &&
                    rule.move.size() == machine.tapes,
                "a rule does not have one entry for each tape");
        check_word(rule.read, machine.symbols.size());
        check_word(rule.write, machine.symbols.size());
    }
}

void check_rules(const StackMachine& machine) {
    require(machine.stacks > 0, "it needs a stack");
    for (const StackRule& rule : machine.rules) {
        require(rule.tops.size() == machine.stacks && rule.ops.size() == machine.stacks,
                "a rule does not have one entry for each stack");
    }
}

void check_rules(const Automaton& machine) {
    check_word(machine.initial_stack, machine.stack_symbols.size());
    for (const AutomatonRule& rule : machine.rules) {
        check_word(rule.read, machine.symbols.size());
        check_word(rule.pop, machine.stack_symbols.size());
        check_word(rule.push, machine.stack_symbols.size());
    }
}

void validate_head(const ReadingMachine& machine, const HeadRule& head) {
    if (head.letter && (head.place != HeadPlace::letter || *head.letter >= machine.letters.size()))
        throw InputError("a rule reads a letter that does not exist");
    if (machine.reading == Reading::off_line) return;
    if (head.move == Move::left || head.place == HeadPlace::begin)
        throw InputError("only an off-line machine can go left");
    if (machine.reading == Reading::lr && head.move != Move::right)
        throw InputError("an lr-machine moves right in every step");
}

}  // namespace

void validate(const Machine& machine, const MachineInput& input) {
    const auto check = [](const auto& any) {
        require(any.start < any.states.size(), "its start state does not exist");
        for (const auto& rule : any.rules) {
            require(std::max(rule.from, rule.to) < any.states.size(),
                    "a rule names a state that does not exist");
        }
        check_rules(any);
    };
    std::visit(check, machine);
    if (!input.word.empty() && std::ranges::max(input.word) >= symbols_of(machine).size()) {
        throw InputError("the input has a symbol that the machine does not know");
    }
    if (input.head > (std::holds_alternative<TuringMachine>(machine) ? input.word.size() : 0)) {
        throw InputError("the head cannot start at place {} of the input", input.head);
    }
}

void validate(const ReadingMachine& machine) {
    validate(Machine(machine.work), {});
    if (machine.letters.empty() || machine.letters.size() > max_letters)
        throw InputError("an alphabet has from 1 to {} letters", max_letters);
    if (machine.heads.size() != machine.work.rules.size())
        throw InputError("every rule must say what the head does");
    if (machine.is_compact && machine.reading == Reading::lr)
        throw InputError("an lr-machine has one tick for a step, so its net cannot be compact");
    for (const StackRule& rule : machine.work.rules)
        if (rule.guess) throw InputError("a machine that reads its word cannot guess");
    for (const HeadRule& head : machine.heads) validate_head(machine, head);
}

}  // namespace satlin
