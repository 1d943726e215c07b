#pragma once

#include "run/program/program.hpp"

namespace satlin {

/// For each output, a bound on the error that truncating every neuron causes, whether the weights
/// are exact or rounded as in hardware. It is 1 if the error analysis proves nothing better.
State truncation_errors(Net net, Bits bits, const Budget& budget);

/// The guarantee of a program's design when its `bits` are given. Throws UnmetError if the bound is
/// above the error that the program allows.
Guarantee truncation_guarantee(Program& program);

}  // namespace satlin
