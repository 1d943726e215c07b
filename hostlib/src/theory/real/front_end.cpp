// Each source with real weights is truncated first, and what comes out is a net like any other.

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/real/stream_text.hpp"
#include "ir/input_grid.hpp"
#include "run/pace.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/real/oracle_net.hpp"
#include "satlin/real/real_engine.hpp"
#include "satlin/real/recogniser.hpp"
#include "satlin/run/signal.hpp"
#include "theory/front_ends.hpp"
#include "theory/real/fixed_digits.hpp"

namespace satlin {
namespace {

bool is_pipe(const std::string& path) {
    return path == "-" ||
           (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path));
}

class RealProgram : public Program {
public:
    RealProgram(const LoadRequest& request, RealNet real, Tolerance tolerance)
        : Program(request), real_(std::move(real)), tolerance_(std::move(tolerance)) {
        request.allow_only({"input", "digits"});
        tolerance_.digits = request.settings.digits;
    }

    /// Reads the digits now, unless the streams are to be saved or a run will tell how many.
    void prepare(const LoadRequest& request) {
        const bool saves_streams = request.use == Use::save && !budget.ticks && !budget.error &&
                                   !tolerance_.digits && !bits && !budget.cells;
        if (request.use != Use::run && !saves_streams)
            adopt(request.signal ? for_signal(*request.signal) : for_any_run());
    }

    const Net& net() const override { return truncation_.net; }
    bool has_source() const override { return true; }
    const RealNet* unread() const { return truncation_.digits.empty() ? &real_ : nullptr; }

    /// The digits were counted for a horizon, so even a design that is exact must stop there.
    Plan plan(const Net& net) const override {
        Plan made = Program::plan(net);
        if (!bits && truncation_.ticks > 0U) {
            made.ticks = std::min(made.ticks.value_or(for_ever), truncation_.ticks.value_or(0));
            made.is_scaled_for_ticks = true;
        }
        return made;
    }

    Guarantee guarantee(const Plan& plan) const override {
        Guarantee made = Program::guarantee(plan);
        std::vector<std::string> counts;
        for (std::size_t i = 0; i < truncation_.digits.size(); ++i)
            counts.push_back(
                fmt::format("{} of {}", truncation_.digits[i], real_.weights()[i].name));
        made.widen({truncation_.error},
                   fmt::format("interval arithmetic on the real weights cut short (digits: {}){}",
                               fmt::join(counts, ", "), is_for_one_run_ ? ", for this run" : ""));
        if (truncation_.ticks) made.conditions.ticks = truncation_.ticks;
        return made;
    }

    void describe(Json& fields, const Datapath* /*datapath*/) const override {
        for (std::size_t i = 0; i < truncation_.digits.size(); ++i)
            fields["digits_read"][real_.weights()[i].name] = truncation_.digits[i];
        if (truncation_.ticks) fields["horizon"] = *truncation_.ticks;
    }

    std::size_t save(const std::filesystem::path& file, Json& fields) const override {
        if (truncation_.digits.empty()) {
            save_net(real_, file);
            fields["real_weights"] = real_.weights().size();
        } else {
            save_net(net(), file);
            add_bound(fields, guarantee({.net = net()}));
        }
        return real_.outline().neurons.size();
    }

protected:
    virtual Truncation for_any_run() {
        return truncate(real_, {budget.ticks, budget.input_range}, tolerance_);
    }

    virtual Truncation for_signal(const std::string& signal) {
        if (is_pipe(signal)) {
            if (budget.ticks || tolerance_.digits) return for_any_run();
            throw InputError(
                "{}: the signal is read twice, first to count the digits that it needs; for a "
                "pipe, give `ticks` or `digits`",
                signal);
        }
        return for_one_run([&](Engine& engine, const Net& outline) {
            SignalReader reader(signal, input_names(outline));
            std::ostream nowhere(nullptr);
            run_signal(engine, outline, reader, nowhere,
                       {budget.input_range, tick_limit(), report_ticks});
        });
    }

    /// Counts the digits that one run needs, by letting `drive` make that run in intervals.
    Truncation for_one_run(const std::function<void(Engine&, const Net&)>& drive) {
        const RealNet net(with_input_bits(real_.outline(), budget.input_bits), real_.weights());
        RealEngine engine(net, tolerance_, budget.input_range);
        drive(engine, net.outline());
        is_for_one_run_ = true;
        return engine.truncation();
    }

    /// Plans from now on are for the ticks that these digits last.
    void adopt(Truncation truncation) {
        if (tolerance_.digits && budget.error && truncation.error > tolerance_.error) {
            throw UnmetError(
                "{} digits are too few for that `error`, since they give a bound of {:.3g}",
                *tolerance_.digits, rounded_up(truncation.error));
        }
        if (!budget.ticks && truncation.ticks > 0U) budget.ticks = truncation.ticks;
        truncation_ = std::move(truncation);
        implied_settings = {{"digits", std::to_string(std::ranges::max(truncation_.digits))}};
    }

    RealNet real_;
    Tolerance tolerance_;
    Truncation truncation_;
    bool is_for_one_run_ = false;
};

class PlainRealNet final : public RealProgram {
public:
    PlainRealNet(const LoadRequest& request, RealNet net)
        : RealProgram(request, std::move(net), {}) {
        request.allow_only({"digits"});
        // Half is left for rounding, unless the net is only to be written.
        if (budget.error && request.use != Use::save) *budget.error /= 2;
        tolerance_.error = error_allowed();
    }

    Ending run(const Bench& bench, Json& fields) override {
        const Net& outline = real_.outline();
        const std::uint64_t ticks = tick_limit();
        const auto drive = [&](Engine& engine, const Net& /*net*/) {
            Pace(engine, report_ticks).run_to(ticks);
        };
        const bool is_one_run = !budget.ticks || outline.halt || !outline.inputs.empty();
        adopt(is_one_run ? for_one_run(drive) : for_any_run());
        Ending ending{bench.start(net())};
        // A rounded net may miss the halt, and has no digits for what comes after.
        Pace(*ending.engine, report_ticks)
            .run_to(bits || budget.error ? truncation_.ticks.value_or(ticks) : ticks);
        for (const std::size_t neuron : outline.outputs)
            fields["outputs"][outline.neurons[neuron].name] = ending.engine->value(neuron).get_d();
        if (bench.request.dump && !outline.outputs.empty())
            note("the error bound is for the outputs; other neurons may be further off");
        describe(fields, nullptr);
        return ending;
    }

    /// Counting the digits has already proved the bound, so this only reports it.
    CheckResult check(const CheckLimits& /*limits*/) const override {
        const std::string method = fmt::format(
            "By interval arithmetic, the unread digits move no output by more than {:.3g} {}.",
            rounded_up(truncation_.error),
            truncation_.ticks ? fmt::format("in {} ticks", *truncation_.ticks) : "ever");
        return {truncation_.error <= tolerance_.error ? Verdict::proved : Verdict::unknown, method};
    }

private:
    Truncation for_any_run() override {
        Truncation truncation = RealProgram::for_any_run();
        const Net& net = truncation.net;
        if (net.halt && !net.inputs.empty() && truncation.error > 0) {
            note(
                fmt::format("'{}' may fall short of 1 by the error bound, and miss the halt; test "
                            "it against 1/2",
                            net.neurons[*net.halt].name));
        }
        return truncation;
    }
};

class OracleProgram final : public RealProgram {
public:
    OracleProgram(const LoadRequest& request, OracleNet compiled)
        : RealProgram(request, compiled.net, compiled.tolerance), compiled_(std::move(compiled)) {}

    bool has_steps() const override { return true; }

    Ending run(const Bench& bench, Json& fields) override {
        OracleRunOptions options{tick_limit(), bench.request.steps.value_or(for_ever)};
        adopt(for_one_run([&](Engine& engine, const Net& /*net*/) {
            run_oracle_net(compiled_, engine, options);
            if (bits) options.ticks = engine.ticks();
        }));
        options.on_step = bench.tracer<Snapshot>(
            [&](const Snapshot& now) { return render(compiled_.source.machine, now); });
        Ending ending{bench.start(net())};
        const std::optional<Snapshot> end = run_oracle_net(compiled_, *ending.engine, options);
        add_snapshot(fields, compiled_.source.machine, end ? &*end : nullptr);
        describe(fields, nullptr);
        return ending;
    }

    CheckResult check(const CheckLimits& limits) const override {
        return check_oracle_net(compiled_, truncation_, limits);
    }

private:
    OracleNet compiled_;
};

class RecogniserProgram final : public RealProgram {
public:
    RecogniserProgram(const LoadRequest& request, Language language)
        : RealProgram(request, recogniser_net(language), {0}),
          language_(std::move(language)),
          word_(request.settings.input) {
        if (word_ && (request.use == Use::save || request.signal))
            throw InputError("this net takes its words on lines, so it cannot hold `input`");
    }

    std::optional<std::size_t> word_length() const override {
        return word_ ? std::optional(word_->size()) : std::nullopt;
    }

    Ending run(const Bench& bench, Json& fields) override {
        if (!word_)
            throw InputError("there is no word to run; give one with `input`, or give a `signal`");
        adopt(for_any_run());
        if (bench.request.on == "exact") budget.cells.reset();
        Ending ending{bench.start(net())};
        if (const auto answer = recognise(*ending.engine, net(), *word_, tick_limit())) {
            fields["accepted"] = *answer;
            ending.status = Status::halted;
        }
        describe(fields, nullptr);
        return ending;
    }

    CheckResult check(const CheckLimits& limits) const override {
        return check_recogniser(language_, truncation_, limits);
    }

private:
    Truncation for_signal(const std::string& signal) override {
        if (is_pipe(signal))
            throw InputError("{}: a signal of words is read twice, so it cannot be a pipe", signal);
        const auto digits = std::exchange(tolerance_.digits, std::nullopt);
        const std::size_t needed = RealProgram::for_signal(signal).digits[0];
        tolerance_.digits = digits;
        is_for_one_run_ = false;
        return for_words(words_for(std::max<std::size_t>(needed, 1)));
    }

    Truncation for_any_run() override {
        if (word_) return for_words(words_for(word_number(*word_)));
        if (tolerance_.digits) return for_words(*tolerance_.digits);
        if (!language_.longest && !budget.ticks)
            throw InputError("the language has no 'length' line; give one, or `ticks` or `digits`");
        return for_words(words_up_to(std::min(language_.longest.value_or(for_ever), tick_limit())));
    }

    /// The digits to read for the word of this number: enough for every word of its length that the
    /// table has, so that one net serves them all.
    std::size_t words_for(std::size_t number) const {
        if (tolerance_.digits && *tolerance_.digits < number) {
            throw InputError("the word needs {} digits, and `digits` allows {}", number,
                             *tolerance_.digits);
        }
        const std::size_t alike = words_up_to(satlin::word_length(number));
        return tolerance_.digits.value_or(std::max(number, language_.members.available(alike)));
    }

    Truncation for_words(std::size_t words) {
        Truncation truncation = truncated_recogniser(language_, words);
        const std::uint64_t cells = recogniser_cells(words);
        if (budget.cells > cells) {
            throw InputError(
                "`cells` can be at most {}; with more, a word that needs over {} digits would get "
                "a wrong answer in place of running out of space",
                cells, words);
        }
        if (!budget.cells && !bits) budget.cells = cells;
        return truncation;
    }

    Language language_;
    std::optional<std::string> word_;
};

}  // namespace

const RealNet* unread_weights(const Program& program) {
    const auto* real = dynamic_cast<const RealProgram*>(&program);
    return real != nullptr ? real->unread() : nullptr;
}

std::unique_ptr<Program> load_real_program(const LoadRequest& request) {
    const std::string& file = request.source;
    std::unique_ptr<RealProgram> program;
    if (request.has_extension(".words")) {
        program =
            std::make_unique<RecogniserProgram>(request, read_language(read_text_file(file), file));
    } else if (request.format() == "stack") {
        if (const auto source =
                read_if_oracle_machine(request.text, file, request.settings.input)) {
            std::ranges::for_each(source->notes, note);
            if (request.settings.lines || request.use == Use::signal)
                return oracle_on_lines(request, *source);
            const auto* oracle = std::get_if<TallyOracle>(&source->machine.help);
            if (oracle != nullptr && oracle->members.origin().kind == mixed_kind)
                return stacked_oracle(request, *source);
            program =
                std::make_unique<OracleProgram>(request, compile(source->machine, source->input));
        }
    } else if (std::optional<RealNet> net = read_if_real_net(request.text, file)) {
        program = std::make_unique<PlainRealNet>(request, std::move(*net));
    }
    if (program) program->prepare(request);
    return program;
}

}  // namespace satlin
