#pragma once

#include <functional>
#include <memory>

#include "satlin/vector/compile.hpp"

namespace satlin {

using VectorEngineFactory = std::function<std::unique_ptr<Engine>(const VectorNet&)>;

struct VectorRunOptions {
    /// Fixes the registers' length. Otherwise an overflow starts the run again with longer ones.
    std::optional<Bits> bits;
    /// The run stops at whichever comes first.
    std::optional<std::uint64_t> ticks;
    std::optional<std::uint64_t> steps;
    /// Asked before each tick of the program, with the net and its ticks so far.
    std::function<bool(const VectorNet&, std::uint64_t)> should_stop;
    /// Called once with the start and once with the end of each step, decoded from the neurons.
    std::function<void(const VectorState&)> on_step;
    /// Called with the ticks so far, a few times a second in a long run.
    std::function<void(std::uint64_t)> on_progress;
};

struct VectorRun {
    /// `out_of_space` if the net overflowed, though its engine has only halted.
    Status status = Status::running;
    /// After the last whole step.
    VectorState end;
    /// The last net to be run, and its engine as the run left it.
    VectorNet compiled;
    std::unique_ptr<Engine> engine;

    bool overflowed() const { return engine->value(compiled.overflow) == 1; }
};

/// The host engine, with the cells that the net needs.
std::unique_ptr<Engine> start_on_host(const VectorNet& compiled);

/// A `should_stop` for a trial of a program that may never halt. It allows 100,000 ticks, and
/// fewer if the program or its registers are long.
bool is_long_trial(const VectorNet& compiled, std::uint64_t ticks);

/// Runs a net from tick 0, as it is. `options.bits` has no effect.
VectorRun run_vector_net(VectorNet compiled, const VectorEngineFactory& make_engine,
                         const VectorRunOptions& options = {});

/// Compiles a program and runs its net. Throws LimitError, before it takes the memory, if the
/// registers would have to be longer than the program's `most_bits`.
VectorRun run_vector(const VectorProgram& program, const Integer& input,
                     const VectorEngineFactory& make_engine, const VectorRunOptions& options = {});

}  // namespace satlin
