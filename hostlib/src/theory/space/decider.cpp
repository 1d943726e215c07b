#include "satlin/space/decider.hpp"

#include "satlin/run/word_lines.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// If the net has an `accept` output, that is its verdict even where truncation has damaged the
/// stacks.
std::optional<Reply> machine_reply(const CompiledMachine& compiled, const RunResult& result) {
    if (result.status != Status::halted) return std::nullopt;
    const std::uint64_t ticks = result.engine->ticks();
    const bool recognises = is_recogniser(compiled.machine);
    for (const std::size_t output : compiled.net.outputs) {
        if (recognises && compiled.feed != Feed::lines &&
            compiled.net.neurons[output].name == "accept")
            return Reply{result.engine->value(output) >= ratio(1, 2), {}, ticks};
    }
    if (result.is_lost || !result.end.halted) return std::nullopt;
    return Reply{result.end.accepted, recognises ? "" : result.end.tape, ticks};
}

}  // namespace

Decider line_decider(Net net, std::vector<std::string> letters) {
    const std::optional<WordLines> lines = word_lines(net);
    if (!lines) {
        throw InputError(
            "to take a word, a net needs inputs D and V, or D and M, and outputs data and valid");
    }
    if (letters.empty()) {
        for (int digit = 0; digit < 1 << lines->letter.size(); ++digit)
            letters.push_back(Integer(digit).get_str(32));
    }
    return {std::move(letters),
            [net = std::move(net), lines = *lines](const Word& word, const EngineFactory& make,
                                                   std::uint64_t limit) -> std::optional<Reply> {
                const std::unique_ptr<Engine> engine = make(net);
                const std::optional<bool> verdict = put_word(*engine, lines, word, limit);
                if (!verdict) return std::nullopt;
                return Reply{*verdict, {}, engine->ticks()};
            }};
}

Decider machine_decider(CompiledMachine compiled) {
    if (compiled.guess)
        throw InputError("a nondeterministic machine's net decides no word without its guesses");
    const Word alphabet = input_symbols_of(compiled.machine);
    Decider decider;
    for (const Symbol symbol : alphabet)
        decider.letters.push_back(symbols_of(compiled.machine)[symbol]);
    decider.ask = [original = std::move(compiled), alphabet](
                      const Word& word, const EngineFactory& make,
                      std::uint64_t limit) -> std::optional<Reply> {
        CompiledMachine loaded = original;
        loaded.input = {};
        for (const Symbol letter : word) loaded.input.word.push_back(alphabet[letter]);
        if (loaded.feed == Feed::initial_state)
            loaded.net.set_initial_state(loaded.start(loaded.input));
        try {
            return machine_reply(loaded,
                                 run_machine(loaded, make, {.ticks = limit, .may_get_lost = true}));
        } catch (const InputError&) {
            // A truncated net may send bits that are no answer.
            if (loaded.feed != Feed::lines) throw;
            return std::nullopt;
        }
    };
    return decider;
}

}  // namespace satlin
