#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// The net that makes one move of the program in each tick, with every weight dyadic.
///
/// A stack of k symbols is a number with digits 2a in a power-of-two base B >= 2k. A node that
/// reads has a neuron for each j, "entered, and the value read is at least j", so the action to
/// take is a difference of two neurons. A stack lives in a pushed, a to-be-popped or a kept
/// neuron; a pop is finished inside the next tick's linear forms, when its digit is known.
Construction compact_net(const StackProgram& program);

}  // namespace satlin
