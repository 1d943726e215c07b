#pragma once

#include "satlin/construct/program.hpp"
#include "satlin/machine/configuration.hpp"

namespace satlin {

/// What a node at the end of a machine's step stands for.
struct Landmark {
    /// Where a Turing machine's scanned cell is: on top of a half of the tape, or known from the
    /// node alone, as after a stay move.
    enum class Head : std::uint8_t { right, left, held };

    StateId state = 0;
    Head head = Head::right;
    Symbol held = 0;
    /// Whether the run has ended here.
    bool halted = false;
    /// Whether it ended for want of a rule. The moves that found this out are not a step.
    bool stuck = false;
    /// Whether it ended and accepts.
    bool accepted = false;
};

/// How the configurations that a construction encodes stand for a source machine's.
/// Tape i is stacks 2i, its left half, and 2i + 1.
struct Correspondence {
    /// For each state of a StackConfiguration; nothing for one in the middle of a step.
    std::vector<std::optional<Landmark>> landmarks;
    StateId start = 0;
    bool has_tapes = false;
    /// What is added to each of the source's symbols: 1 where 0 must mean an empty stack.
    Symbol offset = 0;
    /// The end of step n is at move lead_moves + n * moves_per_step.
    std::uint64_t lead_moves = 0;
    std::uint64_t moves_per_step = 1;

    /// The form that `configuration` takes at one landmark. Nothing if the landmark has another
    /// state or holds another symbol.
    std::optional<StackConfiguration> lower(const Configuration& configuration, StateId at) const;
    /// Nothing in the middle of a step.
    std::optional<Configuration> lift(StackConfiguration configuration) const;
};

struct Translation {
    StackProgram program;
    Correspondence correspondence;
};

/// A deterministic one-tape Turing machine or finite automaton takes one move a step, and any
/// other machine a constant number. A nondeterministic one reads a port, `guess`. A recogniser
/// has one output, `accept`.
Translation translate(const Machine& machine);

/// A DFA that has no stack and reads one port, `symbol`: the next symbol's index, in units of the
/// input's last place, or 1 at the end of the word.
Translation translate_streamed(const Automaton& dfa);

}  // namespace satlin
