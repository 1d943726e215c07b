// What a net runs on when the user gives no signal.

#include <random>

#include "ir/input_grid.hpp"
#include "report/sections.hpp"

namespace satlin::page {
namespace {

/// For a net that may never halt by itself.
constexpr std::uint64_t open_ended_ticks = 200;
constexpr std::uint64_t longest_random_signal = 10'000;

/// An input holds its value for a few ticks at a time, so that slow responses show too.
void feed_random_signal(Engine& engine, const Plan& plan, std::uint64_t ticks) {
    std::mt19937_64 random(1);
    State values(plan.net.inputs.size());
    for (std::uint64_t tick = 0; tick < ticks && engine.status() == Status::running; ++tick) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (tick > 0 && random() % 3 != 0) continue;
            const Input& input = plan.net.inputs[i];
            const auto [first, last] = input_grid(input, plan.input_range);
            const auto step = static_cast<std::int64_t>(random() >> 1) % (last - first + 1);
            values[i] = scaled(first + step, -input.fraction_bits);
        }
        engine.set_inputs(values);
        engine.run(1);
    }
}

std::string word_description(const CompiledMachine& compiled) {
    constexpr std::size_t longest_shown = 40;
    const Word& word = compiled.input.word;
    if (word.empty()) return "the empty word";
    if (word.size() > longest_shown) return fmt::format("a word of {} symbols", word.size());
    return fmt::format("the word “{}”", word_text(symbols_of(compiled.machine), word));
}

/// Lines cannot carry the empty word, or guesses.
bool can_run_on_word(const CompiledMachine& compiled) {
    return compiled.feed != Feed::lines || (!compiled.input.word.empty() && !compiled.guess);
}

}  // namespace

Stimulus default_stimulus(const Study& study, Json& findings) {
    const Plan& plan = study.plan;
    if (const CompiledMachine* compiled = study.machine;
        compiled != nullptr && can_run_on_word(*compiled)) {
        const char* guesses = compiled->guess ? ", with the guesses of a search," : "";
        return {word_description(*compiled) + guesses,
                [compiled, &plan, &findings](const EngineFactory& make_engine) {
                    constexpr std::size_t search_states = 20'000;
                    const RunResult result =
                        run_machine(*compiled, make_engine,
                                    {.ticks = plan.ticks, .search_states = search_states});
                    if (!result.is_lost)
                        add_snapshot(findings, compiled->machine, &result.end,
                                     compiled->feed != Feed::lines);
                },
                &findings};
    }
    if (plan.net.inputs.empty()) {
        return {"no input", [&plan](const EngineFactory& make_engine) {
                    make_engine(plan.net)->run(
                        plan.ticks.value_or(plan.net.halt ? for_ever : open_ended_ticks));
                }};
    }
    return {"a seeded random signal", [&plan](const EngineFactory& make_engine) {
                feed_random_signal(
                    *make_engine(plan.net), plan,
                    std::min(plan.ticks.value_or(open_ended_ticks), longest_random_signal));
            }};
}

}  // namespace satlin::page
