// An oracle or advice machine on lines has one net for all words, so no run can tell how many
// digits it needs. It has a fixed number of them, and halts in place of reading another.

#include <nlohmann/json.hpp>

#include "satlin/engine/host.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/run/run.hpp"
#include "theory/real/fixed_digits.hpp"

namespace satlin {
namespace {

constexpr std::size_t default_line_digits = 256;

/// Wraps the net in as much of a CompiledMachine as `ask` reads.
CompiledMachine on_lines(const OracleSource& source, Net net) {
    return {{std::move(net)}, source.machine.machine, {}, Feed::lines};
}

class OracleOnLines final : public Program {
public:
    OracleOnLines(const LoadRequest& request, OracleSource source)
        : Program(request), source_(std::move(source)) {
        request.allow_only({"input", "digits", "lines"});
        if (request.settings.input && request.use != Use::run && request.use != Use::check)
            throw InputError("a net built with `lines` starts empty, so it cannot hold `input`");
        const auto* oracle = std::get_if<TallyOracle>(&source_.machine.help);
        const SymbolStream& stream =
            oracle != nullptr ? oracle->members : std::get<Advice>(source_.machine.help).stream;
        digits_ = request.settings.digits.value_or(stream.available(default_line_digits));
        if (digits_ > max_stream_bits / 4)
            throw LimitError("`digits` can be at most {} on lines", max_stream_bits / 4);
        compiled_ = on_lines(source_, oracle_line_net(source_.machine, digits_));
        implied_settings = {{"lines", ""}, {"digits", std::to_string(digits_)}};
    }

    const Net& net() const override { return compiled_.net; }
    std::optional<std::size_t> word_length() const override { return source_.input.size(); }
    void describe(Json& fields, const Datapath* /*datapath*/) const override {
        fields["digits_read"][source_.machine.help.index() == 0 ? "mu" : "advice"] = digits_;
    }

    Ending run(const Bench& bench, Json& fields) override {
        word_bits(compiled_.machine, source_.input);
        Ending ending{bench.start(net())};
        Engine& engine = *ending.engine;
        if (const auto answer = ask(engine, compiled_, source_.input, tick_limit(), report_ticks)) {
            const Snapshot end{.accepted = answer->accepted,
                               .tape = word_text(symbols_of(compiled_.machine), answer->word),
                               .nonblank = answer->word.size()};
            add_snapshot(fields, compiled_.machine, &end, false);
            ending.status = Status::halted;
        } else if (engine.status() == Status::halted) {
            note(fmt::format(
                "the word needs more than {} digits; `digits` sets how many the net has", digits_));
            ending.status = Status::out_of_space;
        }
        describe(fields, nullptr);
        return ending;
    }

    bool has_source() const override { return true; }

    CheckResult check(const CheckLimits& limits) const override {
        return check_oracle_lines(source_, net(), limits);
    }

private:
    OracleSource source_;
    std::size_t digits_ = 0;
    CompiledMachine compiled_;
};

}  // namespace

/// All words go to one net in turn, so that what one leaves behind would show in the next.
CheckResult check_oracle_lines(const OracleSource& source, const Net& net,
                               const CheckLimits& limits) {
    constexpr std::uint64_t longest_run = 20'000, most_words = 64;
    const CompiledMachine compiled = on_lines(source, net);
    HostEngine engine(net);
    std::size_t compared = 0;
    for (std::size_t number = 1; number < most_words; ++number) {
        if (limits.expired()) return out_of_time();
        const std::string text = numbered_word(number);
        const Word word =
            number == 1 ? source.input : parse_word(text, symbols_of(compiled.machine));
        if (word.empty()) continue;
        const auto answer = ask(engine, compiled, word, engine.ticks() + longest_run);
        if (!answer) {
            engine.reset();
            continue;
        }
        OracleInterpreter interpreter(source.machine, word);
        for (std::uint64_t step = 0; step < longest_run && interpreter.step();) ++step;
        const Snapshot end = interpreter.snapshot();
        const Answer expected{
            end.accepted, is_recogniser(compiled.machine) ? Word{} : end.configuration.stacks[0]};
        if (!end.halted || *answer != expected) {
            return {Verdict::refuted,
                    fmt::format("The net's answer to {} is not the interpreter's.",
                                word_text(symbols_of(compiled.machine), word))};
        }
        ++compared;
    }
    return {compared > 0 ? Verdict::tested : Verdict::unknown,
            fmt::format("The net gave the interpreter's answer to {} words.", compared)};
}

std::unique_ptr<Program> oracle_on_lines(const LoadRequest& request, OracleSource source) {
    return std::make_unique<OracleOnLines>(request, std::move(source));
}

}  // namespace satlin
