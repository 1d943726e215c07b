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
    const CompiledMachine& edited;
    const CheckLimits& limits;
    Shapes shapes;
    RuleIndex rules = index_rules(edited.machine);
    std::size_t max_depth = deepest_look(edited.machine);
};

/// One step of the net and of the machine, from every state of a shape and for all guesses. With
/// `is_lead` it is the base case instead: the net's lead ticks, in which the machine does nothing.
/// Throws Failure. If the deadline passes, the result is incomplete.
std::vector<Arrival> take_step(const Setting& setting, Summer& summer, const Shape& shape,
                               const Landmark& from, bool is_lead);

}  // namespace satlin::proof
