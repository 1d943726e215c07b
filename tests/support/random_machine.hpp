#pragma once

#include <random>

#include "satlin/machine/machine.hpp"

namespace satlin::testing {

struct MachineShape {
    /// Not counting the two halting states, one of which accepts, that all but automata have.
    std::size_t states = 3;
    std::size_t symbols = 2;
    /// Tapes or stacks. An automaton with none is finite.
    std::size_t stores = 1;
    bool stay_moves = false;
    /// The chance that a case has no rule, that it has two, and that a rule halts.
    double missing = 0;
    double doubled = 0;
    double halting = 0.1;
};

TuringMachine random_turing_machine(std::mt19937_64& random, const MachineShape& shape = {});
StackMachine random_stack_machine(std::mt19937_64& random, const MachineShape& shape = {});
/// With `doubled` above 0, labels are words of up to two symbols, the empty word included.
Automaton random_automaton(std::mt19937_64& random, const MachineShape& shape = {});

/// From 0 to `longest` symbols of the machine's input alphabet.
MachineInput random_input(std::mt19937_64& random, const Machine& machine, std::size_t longest);

}  // namespace satlin::testing
