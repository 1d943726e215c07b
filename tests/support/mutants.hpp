#pragma once

#include <random>

#include "satlin/check/machine.hpp"

namespace satlin::testing {

/// The net with one weight or bias changed: by a little or a lot, negated, doubled or dropped.
Net mutant_of(Net net, std::mt19937_64& random);

/// Whether `net`, whose neurons are in the construction's order, parts from the interpreter within
/// a few steps on some short or random word. It uses none of the checker's code. The machine must
/// be deterministic, and take its word in the initial state.
bool misbehaves(const CompiledMachine& compiled, const Net& net, std::mt19937_64& random);

/// Whether both nets, run by the reference stepper, agree until the counterexample's tick and then
/// have its values. Each symbol's name must be one character.
bool replays(const CompiledMachine& compiled, const Net& net, const Counterexample& found);

}  // namespace satlin::testing
