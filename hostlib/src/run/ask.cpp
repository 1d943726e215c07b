#include <algorithm>

#include "run/pace.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/run/run.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Progress is reported between skips.
constexpr std::uint64_t longest_skip = 1 << 22;

}  // namespace

std::optional<Answer> ask(Engine& engine, const CompiledMachine& compiled, const Word& word,
                          std::uint64_t limit,
                          const std::function<void(std::uint64_t)>& on_progress) {
    if (compiled.feed != Feed::lines) throw InputError("the net was not built for lines");
    Pace pace(engine, on_progress);
    const auto tick = [&] {
        const std::uint64_t before = engine.ticks();
        if (before < limit) pace.run_to(before + 1);
        return engine.ticks() > before;
    };
    const auto set_lines = [&](bool data, bool valid) {
        std::vector<Rational> inputs(compiled.net.inputs.size());
        inputs[data_line] = data ? 1 : 0;
        inputs[valid_line] = valid ? 1 : 0;
        engine.set_inputs(inputs);
    };
    const auto is_high = [&](std::size_t line) {
        return engine.value(compiled.net.outputs[line]) == 1;
    };
    for (const bool bit : word_bits(compiled.machine, word)) {
        set_lines(bit, true);
        if (!tick()) return std::nullopt;
    }
    set_lines(false, false);

    // Valid never rises for an empty answer, which shows only as the return to zero. Reading the
    // whole state is dear, so it is done ever more seldom. Over a board's link it costs a tick's
    // time for each neuron.
    auto* const host = dynamic_cast<HostEngine*>(&engine);
    const std::uint64_t sent = engine.ticks();
    const std::uint64_t least_wait = compiled.net.neurons.size();
    for (std::uint64_t next_look = sent + least_wait; !is_high(valid_line);) {
        if (engine.ticks() == next_look || engine.ticks() == limit) {
            const auto is_zero = [](const Rational& value) { return value == 0; };
            if (std::ranges::all_of(engine.state(), is_zero)) return Answer{};
            next_look += least_wait + (next_look - sent) / 8;
        }
        if (const std::uint64_t stop = std::min(next_look, limit);
            host != nullptr && stop > engine.ticks()) {
            host->skip_while_low(compiled.net.outputs[valid_line],
                                 std::min(stop - engine.ticks() - 1, longest_skip));
            if (is_high(valid_line)) break;
        }
        if (!tick()) return std::nullopt;
    }
    std::vector<bool> bits;
    while (is_high(valid_line)) {
        bits.push_back(is_high(data_line));
        if (!tick()) return std::nullopt;
    }
    return read_answer(compiled.machine, bits);
}

}  // namespace satlin
