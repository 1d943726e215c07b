#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

enum class Method : std::uint8_t { compact, four_level, two_level, real_time };

struct CompileOptions {
    Method method = Method::compact;
    /// For real time: the paper's base 10p^2, in place of a power of two.
    bool printed_base = false;
    /// Build a net that takes words on the lines D and V and answers on data and valid.
    bool lines = false;
    /// Whether the compact net of a finite automaton reads its word from an input, a symbol a
    /// tick, in place of a stack in its initial state. By default it does if the word is empty.
    std::optional<bool> streamed;
};

/// How a word reaches a net.
enum class Feed : std::uint8_t { initial_state, stream, lines };

/// A net, and the mapping between its states and its machine's configurations:
///
///     Configuration <-correspondence-> StackConfiguration <-encoding-> State
///
/// A net on lines has no encoding, so it shows no steps: its answer comes on its outputs.
struct CompiledMachine : Construction {
    /// The machine that the net runs. A finite automaton is first given labels of one symbol, and
    /// made deterministic unless that would make it too large.
    Machine machine;
    MachineInput input;
    Feed feed = Feed::initial_state;
    Correspondence correspondence;
    /// For a net that follows all paths of an NFA at once, and has no encoding: the neurons of each
    /// state. Its snapshots name the set of states, and their configuration has the first of them.
    std::vector<std::vector<std::size_t>> members;
    /// The place in `net.inputs` of a nondeterministic net's guess line.
    std::optional<std::size_t> guess;
    /// The ticks for which each guess is held.
    std::uint64_t ticks_per_guess = 1;

    /// The tick at which `steps` steps are done. It saturates at the largest tick.
    std::uint64_t tick_after(std::uint64_t steps) const;
    /// How many steps are done at `tick`, if the machine has not stopped for want of a rule.
    std::uint64_t steps_at(std::uint64_t tick) const;

    /// The value of a streamed net's one input in the tick after `tick`.
    Rational stream_value(std::uint64_t tick) const;

    /// The machine's configuration, read from the neurons. Nothing in the middle of a step, or for
    /// a state that stands for no configuration.
    std::optional<Snapshot> decode(const State& state, std::uint64_t tick) const;
    std::optional<Snapshot> decode(const SparseState& state, std::uint64_t tick) const;
    /// A state for each node at which a running or halted machine can have this configuration.
    std::vector<State> encode(const Configuration& configuration) const;
    /// The initial state for another input. The weights do not depend on the input.
    State start(const MachineInput& other) const;
};

/// Builds the net for a machine. The result's `ticks_per_step` is for one of the source's steps.
/// Throws InputError for a malformed machine or input, and LimitError for one too large.
CompiledMachine compile(const Machine& machine, const MachineInput& input = {},
                        const CompileOptions& options = {});

}  // namespace satlin
