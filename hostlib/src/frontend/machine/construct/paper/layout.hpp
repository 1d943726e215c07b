#pragma once

#include "frontend/machine/construct/paper/cantor.hpp"
#include "satlin/construct/translation.hpp"

namespace satlin::paper {

/// A neuron that is 1 between steps exactly when all of its conditions hold.
struct Flag {
    struct Condition {
        /// Of `source`, taken as a stack. A state neuron that is 1 counts as not empty.
        Reading reading = Reading::nonempty;
        Signal source;
    };

    Signal neuron;
    std::vector<Condition> conditions;
};

/// The neurons that may be other than 0 between steps.
struct Layout {
    /// For each state, the neurons of which one is 1. None if the state is the zero vector.
    std::vector<std::vector<Signal>> states;
    /// For each stack, the neurons of which one holds it.
    std::vector<std::vector<Signal>> stacks;
    std::vector<Flag> flags;
    /// 1 after every step, and 0 at tick 0.
    std::optional<Signal> stepped;
    /// 1 in every halting state.
    std::optional<Signal> halt;
    /// Whether tick 0 holds the stacks and nothing else, as in Theorem 2.
    bool starts_bare = false;
};

std::shared_ptr<const Encoding> make_encoding(const StackMachine& machine, const CantorCode& code,
                                              Layout layout, std::size_t neurons);

}  // namespace satlin::paper
