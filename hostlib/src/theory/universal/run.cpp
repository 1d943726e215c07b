#include "theory/universal/run.hpp"

#include <algorithm>
#include <stdexcept>

namespace satlin {
namespace {

/// Whether all of `count` ticks were taken.
bool advance(Engine& engine, std::uint64_t count, std::uint64_t limit) {
    const std::uint64_t before = engine.ticks();
    engine.run(std::min(count, limit - before));
    return engine.ticks() - before == count;
}

std::optional<UniversalMachine::Lap> run_lap(Engine& engine, const UniversalMachine& loaded,
                                             std::uint64_t limit) {
    if (!advance(engine, loaded.right_lap(), limit)) return std::nullopt;
    if (auto lap = loaded.decode(engine.state())) return lap;
    if (!advance(engine, loaded.left_lap() - loaded.right_lap(), limit)) return std::nullopt;
    if (auto lap = loaded.decode(engine.state())) return lap;
    throw std::logic_error("the universal net did not end its lap");
}

std::optional<Word> run_tag_step(Engine& engine, const UniversalTagSystem& loaded,
                                 std::uint64_t limit) {
    const auto is_high = [&](std::size_t neuron) { return engine.value(neuron) == 1; };
    do {
        if (!advance(engine, 1, limit)) return std::nullopt;
    } while (std::ranges::none_of(loaded.step_marks(), is_high));
    if (auto word = loaded.decode(engine.state())) return word;
    throw std::logic_error("Minsky's net holds no word at the end of a tag step");
}

}  // namespace

Snapshot run_universal(Engine& engine, const UniversalMachine& loaded,
                       const UniversalLimits& limits,
                       const std::function<void(const Snapshot&)>& on_step) {
    Snapshot now;
    std::optional<UniversalMachine::Lap> lap = loaded.decode(engine.state());
    for (std::uint64_t steps = 0; lap; lap = run_lap(engine, loaded, limits.ticks)) {
        if (lap->ends_step) {
            now = make_snapshot(loaded.machine(), lap->configuration, steps++, lap->halted);
            if (on_step) on_step(now);
        } else if (lap->halted) {
            now = make_snapshot(loaded.machine(), lap->configuration, now.steps, true);
        }
        if (now.halted || now.steps >= limits.steps) break;
    }
    return now;
}

TagSnapshot run_universal(Engine& engine, const UniversalTagSystem& loaded,
                          const UniversalLimits& limits,
                          const std::function<void(const TagSnapshot&)>& on_step) {
    TagSnapshot now;
    std::optional<Word> word = loaded.system().word;
    for (std::uint64_t steps = 0; word; word = run_tag_step(engine, loaded, limits.ticks)) {
        now = {steps++, loaded.system().halts_on(*word), *word};
        if (on_step) on_step(now);
        if (now.halted || now.steps >= limits.steps) break;
    }
    // Minsky's machine stops only for the halting letter, and damages the word on its way.
    if (now.halted && now.word.size() >= 2) engine.run(limits.ticks - engine.ticks());
    return now;
}

}  // namespace satlin
