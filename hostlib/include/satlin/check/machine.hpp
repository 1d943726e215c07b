#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/construct/compile.hpp"

namespace satlin {

/// The options with which `net` was compiled from `machine`, going by its names.
CompileOptions recognise_construction(const Machine& machine, const Net& net);

/// `compiled` with the weights of `net`, whose neurons are matched by name. The construction's
/// come first, and one that `net` lacks is always 0. If `net` starts with a word in its stacks,
/// `compiled.input` takes that word's place; any other edit to its initial state is kept.
/// Throws InputError if the inputs or outputs differ, or if most of the names do.
CompiledMachine with_weights(const CompiledMachine& compiled, const Net& net);

/// About how many ticks of tests follow a proof that fails.
inline constexpr std::uint64_t default_test_ticks = 300'000;

/// Whether `net` runs `compiled.machine` for all inputs and all time: after each step's ticks it
/// holds the configuration that the machine's rule gives, and it halts when the machine does.
/// A counterexample gives the first neuron that differs from `compiled.net`, on a word for which
/// `net` goes wrong. A net on lines must give the machine's answers, at whatever tick.
/// docs/machine-proofs.md has the method.
CheckResult check_machine(const CompiledMachine& compiled, const Net& net,
                          const CheckLimits& limits = {},
                          std::uint64_t test_ticks = default_test_ticks);

}  // namespace satlin
