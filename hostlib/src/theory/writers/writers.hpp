#pragma once

// From nets back to machines. docs/reverse.md says how each takes its word, and what it answers.

#include "satlin/datapath/datapath.hpp"
#include "satlin/machine/reading.hpp"
#include "satlin/real/oracle_machine.hpp"
#include "satlin/run/word_lines.hpp"

namespace satlin::writers {

class Coder;

/// How a word is put to a net.
struct Protocol {
    /// With no `names`, a letter is called by its number.
    explicit Protocol(const Net& net, std::vector<std::string> names = {});

    /// If there are none, the word is of bits. They spell each tick's inputs in turn, each with
    /// its integer bit first.
    std::optional<WordLines> lines;
    std::vector<std::string> letters;
    /// By letter: what the data lines carry, a tick each.
    std::vector<Word> spellings;
    /// Lines cannot carry the empty word, but a machine has a verdict on it.
    std::optional<bool> accepts_empty;
};

/// What a machine or a vector program is to compute.
struct Subject {
    /// Its weights are exact in binary. The lets that stand for `reals` are 0.
    const Net& net;
    Protocol protocol;
    /// A flat Datapath, whose widths are kept. With none, values take the bits that they need.
    const Datapath* datapath = nullptr;
    const RealNet* reals = nullptr;
    Range input_range;
};

/// Writes the program that takes the net's ticks. Throws InputError for what it cannot compute.
void simulate(const Subject& subject, Coder& coder);

/// A machine that does the arithmetic a digit at a time, on four stacks.
struct Simulator {
    /// An on-line machine for a net on lines, and an off-line one if they are cyclic. Otherwise,
    /// and with real weights, it is just `work`, which has the word on its first stack.
    ReadingMachine machine;
    bool has_head = false;
    /// For real weights. The oracle is their `mixed_digits`.
    std::optional<Query> query;
};

Simulator simulator_of(const Subject& subject);

/// The text of a .vec file, in which an operation on n bits takes O(log^3 n) steps.
std::string vector_text_of(const Subject& subject);

inline constexpr std::size_t max_automaton_states = 100'000;

struct NetAutomaton {
    /// Minimal and complete.
    Automaton dfa;
    /// How many of the net's states were reached, and whether a tick from one was out of space.
    std::size_t net_states = 0;
    bool runs_out = false;
};

/// Throws LimitError past `max_automaton_states`, before they are merged.
NetAutomaton automaton_of(const Datapath& flat, const Protocol& protocol);

/// By state: the next state for each letter.
using DfaTable = std::vector<std::vector<StateId>>;

/// Hopcroft's algorithm: numbers the states so that just those with one language get one number.
std::vector<StateId> equivalent_states(const DfaTable& next, const std::vector<bool>& accepts);

std::string write_jflap(const Automaton& dfa);
std::string write_graphviz(const Automaton& dfa);

}  // namespace satlin::writers
