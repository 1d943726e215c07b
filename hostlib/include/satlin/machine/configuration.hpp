#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin {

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
