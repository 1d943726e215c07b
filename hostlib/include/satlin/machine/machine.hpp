#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace satlin {

using StateId = std::uint32_t;
/// An index into a machine's `symbols`.
using Symbol = std::uint32_t;
using Word = std::vector<Symbol>;

struct MachineState {
    std::string name;
    /// Entering this state ends the run at once, whatever rules leave it.
    bool halts = false;
    /// A run that ends here accepts.
    bool accepts = false;
};

enum class Move : std::int8_t { left = -1, stay = 0, right = 1 };

/// Each list has an entry for each tape.
struct TuringRule {
    StateId from = 0;
    Word read;
    Word write;
    std::vector<Move> move;
    StateId to = 0;
};

/// Two-way tapes. The input starts under the first head. With no rule to apply the machine stops,
/// which costs no step. Two rules with the same `from` and `read` make it nondeterministic.
struct TuringMachine {
    std::vector<MachineState> states;
    StateId start = 0;
    /// Symbol 0 is the blank.
    std::vector<std::string> symbols;
    /// The input alphabet, in the order in which lines number it.
    Word input_symbols;
    std::size_t tapes = 1;
    std::vector<TuringRule> rules;
    /// Whether it is meant to give a verdict, not a tape.
    bool is_recogniser = false;
};

/// What a stack machine sees of a stack.
enum class Top : std::uint8_t { empty, zero, one };

/// Popping an empty stack leaves it empty.
enum class StackOp : std::uint8_t { keep, push0, push1, pop };

/// Each list has an entry for each stack.
struct StackRule {
    StateId from = 0;
    /// Nothing matches any top.
    std::vector<std::optional<Top>> tops;
    /// The rule applies only while the guess line has this value.
    std::optional<bool> guess;
    std::vector<StackOp> ops;
    StateId to = 0;
};

/// The p-stack machine of Siegelmann and Sontag's Definition 4.1: binary stacks, with the input
/// and the result on the first, first bit on top. No two rules apply at once. With none to apply
/// the machine stops, which costs no step.
struct StackMachine {
    std::vector<MachineState> states;
    StateId start = 0;
    std::size_t stacks = 1;
    std::vector<StackRule> rules;
    bool is_recogniser = false;
};

/// Any of the three words may be empty. The first symbol of `pop` and of `push` is the top.
struct AutomatonRule {
    StateId from = 0;
    Word read;
    Word pop;
    Word push;
    StateId to = 0;
};

/// A finite or pushdown automaton, nondeterministic in general. It accepts if some path reads all
/// of the input and ends in an accepting state. No state `halts`.
struct Automaton {
    std::vector<MachineState> states;
    StateId start = 0;
    std::vector<std::string> symbols;
    /// None for a finite automaton.
    std::vector<std::string> stack_symbols;
    /// Top first.
    Word initial_stack;
    std::vector<AutomatonRule> rules;
};

using Machine = std::variant<TuringMachine, StackMachine, Automaton>;

/// The word that a machine starts on.
struct MachineInput {
    Word word;
    /// The place in `word` of a Turing machine's first head.
    std::size_t head = 0;
};

/// A tape with its outer blanks trimmed.
struct Tape {
    Word cells;
    /// A place in `cells`, or outside them on either side. It is 0 on a blank tape.
    std::int64_t head = 0;

    bool operator==(const Tape&) const = default;
};

Tape trimmed(Word cells, std::int64_t head);

/// The cells left of the head, and the cells from the head on, each nearest first.
std::pair<Word, Word> halves(const Tape& tape);
Tape joined(const Word& left, const Word& right);

/// Where a machine is between two steps.
struct Configuration {
    StateId state = 0;
    /// A Turing machine's.
    std::vector<Tape> tapes;
    /// Top first. A stack machine's, or an automaton's unread input and then its stack, if any.
    std::vector<Word> stacks;

    bool operator==(const Configuration&) const = default;
};

/// Throws InputError if the machine or the input names a state or symbol that does not exist.
void validate(const Machine& machine, const MachineInput& input);

Configuration start_configuration(const Machine& machine, const MachineInput& input);

const std::vector<MachineState>& states_of(const Machine& machine);
/// The names of the symbols on the tapes, the first stack or the input.
const std::vector<std::string>& symbols_of(const Machine& machine);
/// The input alphabet, in the order in which lines number it.
Word input_symbols_of(const Machine& machine);
bool is_recogniser(const Machine& machine);

/// The symbols' names in a row, with spaces between them if any name has several characters.
std::string word_text(const std::vector<std::string>& symbols, const Word& word);

/// A run at the end of a step, in the machine's own terms.
struct Snapshot {
    std::uint64_t steps = 0;
    bool halted = false;
    bool accepted = false;
    Configuration configuration;
    /// The state's name.
    std::string state;
    /// The first tape, the first stack, or an automaton's unread input.
    std::string tape;
    /// How many symbols of `tape` are not blank.
    std::size_t nonblank = 0;

    bool operator==(const Snapshot&) const = default;
};

Snapshot make_snapshot(const Machine& machine, Configuration configuration, std::uint64_t steps,
                       bool halted);

/// One line: the steps, the state, and each tape with its head's cell in brackets, or each stack.
std::string render(const Machine& machine, const Snapshot& snapshot);

}  // namespace satlin
