#include "satlin/vector/run.hpp"

#include "run/pace.hpp"
#include "satlin/engine/host.hpp"

namespace satlin {
namespace {

/// Doubles the length, and goes on doubling while the shift that overflowed would do so again.
Bits longer_bits(const VectorProgram& program, const VectorRun& run) {
    const VectorInstruction& shift = program.instructions.at(run.end.next);
    const Integer needed = shifted_bits(run.end.value(shift.left), run.end.value(shift.right));
    program.require_room(needed);
    Bits bits = 2 * run.compiled.bits;
    while (bits < needed) bits *= 2;
    return bits;
}

}  // namespace

std::unique_ptr<Engine> start_on_host(const VectorNet& compiled) {
    return std::make_unique<HostEngine>(compiled.net, Budget{.cells = compiled.bits});
}

bool is_long_trial(const VectorNet& compiled, std::uint64_t ticks) {
    // A tick spends about as long on a one-bit signal as on a thousand bits of a register.
    const std::uint64_t tick_work =
        compiled.registers.size() * compiled.bits + 1024 * compiled.net.slots();
    return ticks >= std::min<std::uint64_t>(100'000, (std::uint64_t{1} << 36) / tick_work);
}

VectorRun run_vector_net(VectorNet compiled, const VectorEngineFactory& make_engine,
                         const VectorRunOptions& options) {
    VectorRun run{.compiled = std::move(compiled)};
    run.engine = make_engine(run.compiled);
    Engine& engine = *run.engine;
    std::uint64_t steps = 0;
    const auto decode = [&] {
        VectorState state = run.compiled.decode(engine);
        state.steps = steps;
        return state;
    };

    Pace pace(engine, options.on_progress);
    const std::uint64_t last_tick = options.ticks.value_or(for_ever);
    if (options.on_step) options.on_step(decode());
    pace.run_to(std::min(run.compiled.setup_ticks(), last_tick));
    while (engine.status() == Status::running && engine.ticks() < last_tick &&
           steps < options.steps.value_or(for_ever)) {
        if (options.should_stop && options.should_stop(run.compiled, engine.ticks())) break;
        const std::uint64_t tick = engine.ticks() + 1;
        pace.run_to(tick);
        if (engine.ticks() < tick || engine.value(run.compiled.busy) != 0) continue;
        if (engine.status() == Status::halted && run.overflowed()) break;
        ++steps;
        if (options.on_step) options.on_step(decode());
    }
    run.end = decode();
    run.status = run.overflowed() ? Status::out_of_space : engine.status();
    return run;
}

VectorRun run_vector(const VectorProgram& program, const Integer& input,
                     const VectorEngineFactory& make_engine, const VectorRunOptions& options) {
    // A new attempt repeats the steps of the last.
    VectorRunOptions attempt = options;
    std::uint64_t unseen_step = 0;
    if (options.on_step) {
        attempt.on_step = [&](const VectorState& state) {
            if (state.steps < unseen_step) return;
            ++unseen_step;
            options.on_step(state);
        };
    }
    for (Bits bits = options.bits.value_or(starting_bits(program, input));;) {
        VectorRun run = run_vector_net(compile_vector(program, input, bits), make_engine, attempt);
        if (options.bits || !run.overflowed()) return run;
        bits = longer_bits(program, run);
    }
}

}  // namespace satlin
