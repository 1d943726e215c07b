#pragma once

#include "ir/sparse_step.hpp"
#include "verify/machine/obligations.hpp"
#include "verify/machine/tails.hpp"

namespace satlin::proof {

/// A neuron whose value is offset + slope * t, where t is the code that one stack had at the start
/// of the step.
struct Flow {
    std::size_t neuron = 0;
    std::size_t stack = 0;
    Rational offset;
    Rational slope = 1;
    /// Its number in that stack's ledger.
    std::size_t variable = 0;
};

/// One case, part way through a step: a set of stacks, and the net's state for all of them.
struct Path {
    /// By stack.
    std::vector<Known> known;
    /// By stack. It is empty in the proofs that do not use Z3.
    std::vector<Ledger> ledgers;
    SparseState constants;
    std::vector<Flow> flows;

    /// Splits the case on a stack's next symbol. It keeps one half, and returns the other.
    Path split(std::size_t stack);
};

/// Thrown for a case in which the proof does not go through. It may be one that no input reaches.
struct Failure {
    std::string reason;
    std::vector<Known> known;
};

/// Takes one tick, splitting the case until every clamp is decided, and adds the parts to `next`.
/// Throws Failure if that takes more than `max_depth` symbols of a stack.
void tick(Path path, Summer& summer, const Net& net, std::span<const Rational> inputs,
          std::size_t max_depth, std::vector<Path>& next);

/// Builds a string that identifies a case, for hash tables.
struct Key {
    Key& add(std::size_t number);
    Key& add(const Word& word);
    Key& add(const std::vector<Known>& stacks);
    /// Adds only the neurons' values.
    Key& add(const Path& path);

    std::string text;
};

/// A case, as the `Known::turns` of each stack.
using Turns = std::vector<std::string>;
Turns turns_of(const std::vector<Known>& known);

/// Whether the cases `parts` together cover the case `whole`.
bool covers(std::vector<const Turns*> parts, Turns whole);

/// Keeps one of each set of paths that are the same case with the same state.
void merge_equal(std::vector<Path>& paths);

}  // namespace satlin::proof
