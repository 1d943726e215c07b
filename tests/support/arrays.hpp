#pragma once

#include <random>

#include "satlin/datapath/datapath.hpp"

namespace satlin::testing {

/// Several datapaths as one with no halt neuron, so that one simulator build serves them all.
Datapath side_by_side(const std::vector<Datapath>& parts);

/// A stack that does whatever its inputs say: keep, spill, fill or restart if that input is 1, and
/// otherwise vanish. It is wired by hand, to reach every order of moves; only `step` can check it.
Datapath driven_stack(const Tail& tail);

/// One tick's inputs for a `driven_stack`.
std::vector<Rational> random_stack_inputs(std::mt19937_64& random, const Tail& tail);

/// A net whose names are keywords, clashes and comment closers.
Net hostile_net();

}  // namespace satlin::testing
