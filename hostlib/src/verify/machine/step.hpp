#pragma once

#include "verify/machine/rules.hpp"
#include "verify/machine/shapes.hpp"

namespace satlin::proof {

/// A case at the end of a step, in which the net's state has a shape and the machine agrees with it
/// on all but the stacks' contents.
struct Arrival {
    Shape shape;
    Outcome outcome;
    std::vector<Known> known;
    /// For Z3: that the holders' values are the codes of the machine's stacks.
    std::vector<std::string> obligations;
};

/// What all steps of one proof share.
struct Setting {
    Setting(const CompiledMachine& reference, const CompiledMachine& checked,
            const CheckLimits& time);

    const CompiledMachine& edited;
    const CheckLimits& limits;
    Readers readers;
    RuleIndex rules;
    Shapes shapes;
    std::size_t max_depth;
};

/// The base case: the lead ticks, from a start shape. Throws Failure.
std::vector<Arrival> lead_in(Setting& setting, const Shape& shape, const Landmark& start);

/// One step of the net and of the machine, from every state of a shape and for all guesses.
/// Throws Failure. If the deadline passes, the result is incomplete.
std::vector<Arrival> take_step(Setting& setting, const Shape& shape, const Landmark& from);

}  // namespace satlin::proof
