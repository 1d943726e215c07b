#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/construct/compile.hpp"

namespace satlin::proof {

/// Past this many shapes, or states of a streamed net, a proof is given up.
inline constexpr std::size_t max_shapes = 500'000;

/// What these proofs report as their progress.
inline constexpr std::string_view proving_states = "proving the net's states, one by one";

struct Induction {
    /// Why the proof did not go through; empty if it did.
    std::string failure;
    /// Beginnings of inputs that may lead to the cases that failed.
    std::vector<Word> leads;
    std::size_t shapes = 0;
    std::size_t cases = 0;
    std::size_t obligations = 0;
};

/// For a net with its word in its initial state. `edited` is `compiled` with the weights to check.
/// If the deadline passes, the result means nothing.
Induction prove_by_induction(const CompiledMachine& compiled, const CompiledMachine& edited,
                             const CheckLimits& limits);

}  // namespace satlin::proof
