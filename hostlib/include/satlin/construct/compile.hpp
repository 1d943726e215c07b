#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

enum class Method : std::uint8_t { compact, four_level, two_level, real_time };

struct CompileOptions {
    Method method = Method::compact;
    /// For real time: the paper's base 10p^2, in place of a power of two.
    bool printed_base = false;
    /// Build a formal net, which takes words on the lines D and V and answers on data and valid.
    bool lines = false;
    /// Whether the compact net of a finite automaton reads its word from an input, a symbol a
    /// tick, in place of a stack in its initial state. By default it does if the word is empty.
    std::optional<bool> streamed;
};

/// How a word reaches a net.
enum class Feed : std::uint8_t { initial_state, stream, lines };

/// A net, and the way between its states and its machine's configurations:
///
///     Configuration <-correspondence-> StackConfiguration <-encoding-> State
///
/// A formal net has no encoding, so it has no steps either: its answer comes on its lines.
struct CompiledMachine : Construction {
    /// The machine that the net runs: the source, or a finite automaton's DFA or letterwise form.
    Machine machine;
    MachineInput input;
    Feed feed = Feed::initial_state;
    Correspondence correspondence;
    /// For a parallel_net, which has no encoding either: the neurons of each state. Its snapshots
    /// name the set of states, and have the first of them in their configuration.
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

    /// Reads the neurons, in time linear in their number and in the tapes' length. Nothing in the
    /// middle of a step, or for a state that stands for no configuration.
    std::optional<Snapshot> decode(const State& state, std::uint64_t tick) const;
    /// A state for each node at which a running or halted machine can have this configuration.
    std::vector<State> encode(const Configuration& configuration) const;
    /// The initial state for another input. The weights do not depend on the input.
    State start(const MachineInput& other) const;
};

/// The inherited `lead_ticks` and `ticks_per_step` of the result count the source's own steps.
/// Throws InputError for a malformed machine or input, and LimitError for one too large.
CompiledMachine compile(const Machine& machine, const MachineInput& input = {},
                        const CompileOptions& options = {});

}  // namespace satlin
