#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/construct/translation.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/real/oracle_machine.hpp"
#include "satlin/real/truncation.hpp"

namespace satlin {

/// The first-order net of a machine with an oracle or advice. Its one real weight encodes that
/// stream, and its initial state holds the machine's input.
struct OracleNet {
    OracleMachine source;
    Word input;
    RealNet net;
    /// Allows no error in any neuron that `decode` reads.
    Tolerance tolerance;
    /// This neuron is 1 at the start of the machine's run and at the end of each step.
    std::size_t step_neuron = 0;

    /// The machine's own neurons come first, and there are this many.
    std::size_t own_neurons = 0;
    std::shared_ptr<const Encoding> encoding;
    Correspondence correspondence;

    /// The machine's configuration, in the interpreter's form. Nothing unless the neurons are at
    /// the end of a step or of the run.
    std::optional<Snapshot> decode(State state, std::uint64_t steps) const;
};

/// Compiles the machine by the compact construction. A query about n takes about 3n ticks.
OracleNet compile(const OracleMachine& machine, const Word& input = {});

struct OracleRunOptions {
    /// The run stops at whichever comes first.
    std::uint64_t ticks = for_ever;
    std::uint64_t steps = for_ever;
    /// Called with the start and with the end of each step, decoded from the neurons.
    std::function<void(const Snapshot&)> on_step;
};

/// Drives a RealEngine for the net, or any engine for a truncation of it, from tick 0. Returns the
/// last whole step; nothing if the run stopped before the advice was in place.
std::optional<Snapshot> run_oracle_net(const OracleNet& compiled, Engine& engine,
                                       const OracleRunOptions& options = {});

/// Compares a truncation of the net with the interpreter, at every step of its one run.
CheckResult check_oracle_net(const OracleNet& compiled, const Truncation& truncation,
                             const CheckLimits& limits = {});

}  // namespace satlin
