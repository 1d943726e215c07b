#pragma once

#include <span>

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// All that a Datapath remembers between ticks.
struct DatapathState {
    std::vector<Integer> registers;
    /// By register; false for one that is not a copy.
    std::vector<bool> live;
    /// As in RAM: bottom first.
    std::vector<std::vector<std::uint32_t>> tails;

    bool operator==(const DatapathState&) const = default;
};

DatapathState reset_state(const Datapath& datapath);

/// One tick, the reference for every back end. Inputs are integers in their formats. Returns false
/// if the tick is out of space, throws FaultError for a zero denominator, and then changes nothing.
bool step(const Datapath& datapath, DatapathState& state, std::span<const Integer> inputs = {});

/// The halves of `step`: every register's sum, or none if a quotient is out of space, and the rest.
std::vector<Integer> register_sums(const Datapath& datapath, const DatapathState& state,
                                   std::span<const Integer> inputs);
bool take_sums(const Datapath& datapath, DatapathState& state, std::span<const Integer> sums);

/// Every neuron's value: its register and, if it is live, its tail.
State neuron_values(const Datapath& datapath, const DatapathState& state);

/// Inputs as integers in their formats. Throws InputError for one off its grid or out of range.
std::vector<Integer> input_codes(const Datapath& datapath, std::span<const Rational> inputs);

}  // namespace satlin
