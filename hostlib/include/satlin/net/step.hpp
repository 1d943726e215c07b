#pragma once

#include <span>

#include "satlin/net/net.hpp"

namespace satlin {

/// The value of `form`, given the value of every signal by Net::slot.
Rational evaluate(const Net& net, const Form& form, const std::vector<Rational>& signals);
Rational evaluate(const Net& net, const Let& let, const std::vector<Rational>& signals);

/// The value of every input, neuron and let, by Net::slot.
std::vector<Rational> signal_values(const Net& net, const State& state,
                                    std::span<const Rational> inputs);

/// Every neuron's next value, given those of `signal_values`.
State next_state(const Net& net, const std::vector<Rational>& signals);

/// One tick in exact rationals: the oracle for every engine. Throws FaultError for a zero
/// denominator in any let, whether or not a neuron reads it.
State step(const Net& net, const State& state, std::span<const Rational> inputs = {});

bool is_halted(const Net& net, const State& state);

}  // namespace satlin
