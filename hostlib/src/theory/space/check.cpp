#include "satlin/space/check.hpp"

#include <algorithm>

#include "satlin/construct/reading.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/machine/machine.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/support/error.hpp"
#include "theory/space/samples.hpp"
#include "verify/machine/on_lines.hpp"

namespace satlin {
namespace {

constexpr std::uint64_t most_checked_steps = 20'000;
constexpr std::size_t longest_checked = 32;
constexpr std::size_t checked_a_length = 12;

/// Nothing if the net gives the machine's verdict in time.
std::optional<Counterexample> wrong_verdict(Engine& engine, const Net& net, const WordLines& lines,
                                            const Word& word, bool expected, std::uint64_t limit) {
    engine.reset();
    const std::optional<bool> verdict = put_word(engine, lines, word, limit);
    const std::size_t neuron = engine.value(lines.valid) == 1 ? lines.data : lines.valid;
    const Rational wanted = neuron == lines.valid || expected ? 1 : 0;
    if (verdict && engine.value(neuron) == wanted) return std::nullopt;
    return Counterexample{
        {}, {}, engine.ticks(), net.neurons[neuron].name, wanted, engine.value(neuron)};
}

}  // namespace

CheckResult check_reading(const ReadingMachine& machine, const Net& net, const Word& given,
                          const CheckLimits& limits) {
    const std::optional<WordLines> lines = word_lines(net);
    if (!lines) throw InputError("the net does not have the lines of the machine's own");
    const proof::Induction induction = proof::prove_reading(machine, net, *lines, limits);
    if (limits.expired()) return out_of_time();
    if (induction.failure.empty()) return proof::proved_on_lines(induction);

    // A compact machine is a large one, which may take very many steps on a short word.
    const std::uint64_t most_steps = most_checked_steps * (machine.is_compact ? 100 : 1);
    const std::size_t longest = machine.is_compact ? 3 : longest_checked;
    const auto run = [&](const Word& word) {
        // The caller's word may be far longer than the samples.
        const std::uint64_t more = word == given ? 8 * word.size() * word.size() : 0;
        return interpret(machine, word, most_steps + more);
    };
    WordSampler sampler(machine.letters.size(),
                        [&](const Word& word) { return run(word).accepted; });
    HostEngine engine(net);
    std::size_t compared = 0, accepted = 0, endless = 0;
    for (std::size_t length = 1; length <= longest; ++length) {
        std::vector<Word> words = sampler.sample(length, checked_a_length);
        if (length == 1 && !given.empty()) words.push_back(given);
        for (const Word& word : words) {
            if (limits.expired()) return out_of_time();
            const ReadingRun expected = run(word);
            ++(expected.halted ? compared : endless);
            if (!expected.halted) continue;
            accepted += expected.accepted ? 1 : 0;
            auto found = wrong_verdict(
                engine, net, *lines, word, expected.accepted,
                machine.is_compact ? compact_reading_ticks(machine, expected.steps, word.size())
                                   : reading_ticks(machine.reading, expected.steps, word.size()));
            if (!found) continue;
            found->word = word_text(machine.letters, word);
            return {Verdict::refuted, "The net does not give the interpreter's verdict.", found};
        }
    }
    std::string method = fmt::format(
        "The net gave the interpreter's verdict on {} words, {} of them accepted: all short ones, "
        "and samples of up to {} letters.",
        compared, accepted, longest);
    if (endless > 0)
        method += fmt::format(" On {} more the machine ran past {} steps.", endless, most_steps);
    method += fmt::format(" There is no proof: {}.", induction.failure);
    return {compared > 0 ? Verdict::tested : Verdict::unknown, std::move(method)};
}

}  // namespace satlin
