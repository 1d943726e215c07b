#pragma once

#include "run/program/program.hpp"

namespace satlin {

/// By output: a bound on what truncating every neuron does to it, with its weights as they are or
/// as hardware rounds them. It is from the error analysis, and is 1 if nothing better is proved.
State truncation_errors(Net net, Bits bits, const Budget& budget);

/// What is proved of the design of a program whose `bits` are given. Throws UnmetError if that is
/// not within the error that it allows.
Guarantee truncation_guarantee(Program& program);

}  // namespace satlin
