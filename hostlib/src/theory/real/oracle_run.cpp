#include <fmt/core.h>

#include "satlin/engine/host.hpp"
#include "satlin/real/oracle_net.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

constexpr std::uint64_t ticks_between_reports = 1 << 12;

/// Queries take any number of ticks, so the net says when a step ends.
bool run_to_next_step(const OracleNet& compiled, Engine& engine, const OracleRunOptions& options) {
    while (engine.status() == Status::running && engine.ticks() < options.ticks) {
        const std::uint64_t before = engine.ticks();
        engine.run(1);
        if (engine.ticks() == before) break;
        if (before % ticks_between_reports == 0) report_progress("ticks", before);
        if (engine.value(compiled.step_neuron) == 1) return true;
    }
    return false;
}

bool run_to_start(const OracleNet& compiled, Engine& engine, const OracleRunOptions& options) {
    return engine.value(compiled.step_neuron) == 1 || run_to_next_step(compiled, engine, options);
}

/// The first neuron that is not as it should be at the end of the step that led to `expected`.
Counterexample difference(const OracleNet& compiled, const Engine& engine,
                          const Snapshot& expected) {
    const State actual = engine.state();
    State wanted = actual;
    for (StateId at = 0; at < compiled.correspondence.landmarks.size(); ++at) {
        const auto lowered = compiled.correspondence.lower(expected.configuration, at);
        if (!lowered) continue;
        wanted = compiled.encoding->encode(*lowered);
        break;
    }
    std::size_t neuron = compiled.step_neuron;
    for (const std::size_t watched : compiled.tolerance.watched) {
        if (wanted[watched] == actual[watched]) continue;
        neuron = watched;
        break;
    }
    return {word_text(symbols_of(compiled.source.machine), compiled.input),
            {},
            engine.ticks(),
            compiled.net.outline().neurons[neuron].name,
            wanted[neuron],
            actual[neuron]};
}

}  // namespace

std::optional<Snapshot> run_oracle_net(const OracleNet& compiled, Engine& engine,
                                       const OracleRunOptions& options) {
    if (!run_to_start(compiled, engine, options)) return std::nullopt;
    // A run that a limit may end inside a step has to remember the step before.
    const bool keeps_steps = options.on_step || options.ticks != for_ever;
    State last;
    std::uint64_t steps = 0;
    for (;; ++steps) {
        if (keeps_steps) last = engine.state();
        if (options.on_step) {
            if (const auto snapshot = compiled.decode(last, steps)) options.on_step(*snapshot);
        }
        if (steps == options.steps || !run_to_next_step(compiled, engine, options)) break;
    }
    if (!keeps_steps || engine.status() == Status::halted) last = engine.state();
    return compiled.decode(std::move(last), steps);
}

CheckResult check_oracle_net(const OracleNet& compiled, const Truncation& truncation,
                             const CheckLimits& limits) {
    HostEngine engine(truncation.net);
    OracleInterpreter interpreter(compiled.source, compiled.input);
    const OracleRunOptions options{.ticks = truncation.ticks.value_or(for_ever)};
    std::uint64_t steps = 0;
    for (bool stepped = run_to_start(compiled, engine, options);
         stepped || engine.status() == Status::halted;) {
        if (limits.expired()) return out_of_time();
        const Snapshot expected = interpreter.snapshot();
        if (compiled.decode(engine.state(), steps) != expected) {
            return {Verdict::refuted,
                    fmt::format("The net and the interpreter differ at step {}.", expected.steps),
                    difference(compiled, engine, expected)};
        }
        if (engine.status() == Status::halted) break;
        stepped = run_to_next_step(compiled, engine, options);
        if (stepped) ++steps;
        if (stepped || engine.status() == Status::halted) interpreter.step();
    }
    return {Verdict::tested,
            fmt::format("The net equals the interpreter at each of the {} steps on this input.",
                        steps)};
}

}  // namespace satlin
