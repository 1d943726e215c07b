// Sources with real weights: nets, machines with an oracle or advice, and tables of words. Each is
// truncated first, and what comes out runs as any other net does.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "frontend/real/real_files.hpp"
#include "ir/input_grid.hpp"
#include "program.hpp"
#include "run/pace.hpp"
#include "runner.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/real/oracle_net.hpp"
#include "satlin/real/real_engine.hpp"
#include "satlin/real/recogniser.hpp"
#include "satlin/run/signal.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

using FixedDigits = std::optional<std::size_t>;

bool is_pipe(const std::string& path) {
    return std::filesystem::exists(path) && !std::filesystem::is_regular_file(path);
}

Truncation truncate_for_signal(const RealNet& source, const Tolerance& tolerance,
                               const PlanOptions& plan, const std::string& signal) {
    const Budget& budget = plan.budget;
    if (is_pipe(signal)) {
        if (budget.ticks || tolerance.digits) {
            return truncate(source, {budget.ticks, budget.input_range}, tolerance);
        }
        throw InputError(
            "{}: the signal is read twice, first to count the digits that it needs; for a pipe, "
            "give --ticks or --digits",
            signal);
    }
    const RealNet net(with_input_bits(source.outline(), budget.input_bits), source.weights());
    std::vector<std::string> names(net.outline().inputs.size());
    std::ranges::transform(net.outline().inputs, names.begin(), &Input::name);
    SignalReader reader(signal, names);
    RealEngine engine(net, tolerance, budget.input_range);
    std::ostream nowhere(nullptr);
    Progress progress;
    run_signal(engine, net.outline(), reader, nowhere,
               {budget.input_range, budget.ticks.value_or(for_ever), std::ref(progress)});
    return engine.truncation();
}

/// A source that becomes a net by reading its real weights.
class RealProgram : public Program {
public:
    const Net& net() const override { return truncation_.net; }

    /// Reads the digits now, unless they are to stay unread or a run will tell how many it needs.
    void prepare(const ProgramRequest& request, const FixedDigits& digits) {
        PlanOptions& plan = request.plan;
        const Budget& budget = plan.budget;
        tolerance_ = tolerance(plan);
        tolerance_.digits = digits;
        if (request.use == Use::run) return;
        if (plan.real.may_stay_unread && !budget.ticks && !budget.error && !digits) {
            plan.real.unread = std::make_shared<RealNet>(real_net());
            return;
        }
        truncation_ = plan.real.signal ? for_signal(plan, *plan.real.signal) : for_any_run(plan);
        record(plan, truncation_);
    }

protected:
    virtual const RealNet& real_net() const = 0;
    /// Takes its share of the budget's error.
    virtual Tolerance tolerance(PlanOptions& plan) const = 0;

    virtual Truncation for_signal(PlanOptions& plan, const std::string& signal) const {
        return truncate_for_signal(real_net(), tolerance_, plan, signal);
    }

    virtual Truncation for_any_run(PlanOptions& plan) const {
        return truncate(real_net(), {plan.budget.ticks, plan.budget.input_range}, tolerance_);
    }

    /// Tells the command what was read, and has it plan for the ticks that those digits last.
    void record(PlanOptions& plan, const Truncation& truncation) const {
        if (tolerance_.digits && plan.budget.error && truncation.error > tolerance_.error) {
            throw UnmetError(
                "{} digits are too few for that --error: the bound that they give is {:.3g}",
                *tolerance_.digits, rounded_up(truncation.error));
        }
        for (std::size_t i = 0; i < truncation.digits.size(); ++i) {
            plan.real.digits.emplace_back(real_net().weights()[i].name, truncation.digits[i]);
        }
        plan.real.error = truncation.error;
        plan.real.ticks = truncation.ticks;
        if (!plan.budget.ticks && truncation.ticks > 0U) plan.budget.ticks = truncation.ticks;
    }

    Tolerance tolerance_;
    Truncation truncation_;
};

class PlainRealNet final : public RealProgram {
public:
    explicit PlainRealNet(RealNet net) : net_(std::move(net)) {}

    Exit run(Report& report, Runner& runner, const Stepping& /*stepping*/) const override {
        PlanOptions& plan = runner.target.plan;
        const std::uint64_t ticks = plan.budget.ticks.value_or(for_ever);
        const Truncation truncation = for_run(plan, runner.progress);
        record(plan, truncation);
        const std::unique_ptr<Engine> engine = runner.target.start(truncation.net);
        // A rounded net may miss the halt, and has no digits for what comes after.
        const bool is_rounded = plan.bits || plan.budget.error;
        Pace(*engine, std::ref(runner.progress))
            .run_to(is_rounded ? truncation.ticks.value_or(ticks) : ticks);
        runner.report_run(report, truncation.net, engine->status(), engine->ticks());
        report_outputs(report, *engine);
        if (runner.dump && !net_.outline().outputs.empty()) {
            note("the error bound is for the outputs; other neurons may be further off");
        }
        return runner.finish(report, truncation.net, *engine, engine->status());
    }

    CheckResult check(const CheckLimits& /*limits*/) const override {
        const std::string method = fmt::format(
            "By interval arithmetic, the unread digits move no output by more than {:.3g} {}.",
            rounded_up(truncation_.error),
            truncation_.ticks ? fmt::format("in {} ticks", *truncation_.ticks) : "ever");
        return {truncation_.error <= tolerance_.error ? Verdict::proved : Verdict::unknown, method};
    }

private:
    const RealNet& real_net() const override { return net_; }

    Tolerance tolerance(PlanOptions& plan) const override {
        std::optional<Rational>& error = plan.budget.error;
        // Half is left for rounding, unless the net is only to be written.
        if (error && !plan.real.may_stay_unread) *error /= 2;
        return {error.value_or(scaled(1, -default_error_bits))};
    }

    Truncation for_any_run(PlanOptions& plan) const override {
        Truncation truncation = RealProgram::for_any_run(plan);
        const Net& net = truncation.net;
        if (net.halt && !net.inputs.empty() && truncation.error > 0) {
            note(
                fmt::format("'{}' may fall short of 1 by the error bound, and miss the halt; test "
                            "it against 1/2",
                            net.neurons[*net.halt].name));
        }
        return truncation;
    }

    Truncation for_run(PlanOptions& plan, Progress& progress) const {
        const Net& outline = net_.outline();
        if (plan.budget.ticks && !outline.halt && outline.inputs.empty()) return for_any_run(plan);
        RealEngine engine({with_input_bits(outline, plan.budget.input_bits), net_.weights()},
                          tolerance_, plan.budget.input_range);
        Pace(engine, std::ref(progress)).run_to(plan.budget.ticks.value_or(for_ever));
        return engine.truncation();
    }

    void report_outputs(Report& report, const Engine& engine) const {
        for (const std::size_t neuron : net_.outline().outputs) {
            const std::string& name = net_.outline().neurons[neuron].name;
            const double value = engine.value(neuron).get_d();
            report.line(fmt::format("{} = {}", name, value));
            if (nlohmann::json* json = report.json()) (*json)["outputs"][name] = value;
        }
    }

    RealNet net_;
};

class OracleProgram final : public RealProgram {
public:
    explicit OracleProgram(const OracleSource& source)
        : compiled_(compile(source.machine, source.input)) {}

    bool has_steps() const override { return true; }

    Exit run(Report& report, Runner& runner, const Stepping& stepping) const override {
        PlanOptions& plan = runner.target.plan;
        OracleRunOptions options{plan.budget.ticks.value_or(for_ever),
                                 stepping.steps.value_or(for_ever),
                                 {},
                                 std::ref(runner.progress)};
        RealEngine first_run(compiled_.net, tolerance_);
        run_oracle_net(compiled_, first_run, options);
        const Truncation truncation = first_run.truncation();
        record(plan, truncation);
        if (plan.bits) options.ticks = first_run.ticks();
        if (stepping.trace) {
            options.on_step = [&](const Snapshot& snapshot) {
                report.trace(render(compiled_.source.machine, snapshot));
            };
        }
        const std::unique_ptr<Engine> engine = runner.target.start(truncation.net);
        const std::optional<Snapshot> end = run_oracle_net(compiled_, *engine, options);
        runner.report_run(report, truncation.net, engine->status(), engine->ticks());
        report_snapshot(report, end ? &*end : nullptr);
        return runner.finish(report, truncation.net, *engine, engine->status());
    }

    CheckResult check(const CheckLimits& limits) const override {
        return check_oracle_net(compiled_, truncation_, limits);
    }

private:
    const RealNet& real_net() const override { return compiled_.net; }
    Tolerance tolerance(PlanOptions& /*plan*/) const override { return compiled_.tolerance; }

    OracleNet compiled_;
};

class RecogniserProgram final : public RealProgram {
public:
    RecogniserProgram(Language language, std::optional<std::string> word)
        : language_(std::move(language)), word_(std::move(word)), net_(recogniser_net(language_)) {}

    Exit run(Report& report, Runner& runner, const Stepping& /*stepping*/) const override {
        if (!word_) throw InputError("a language runs on --input WORD, or on --signal");
        PlanOptions& plan = runner.target.plan;
        const std::uint64_t limit = plan.budget.ticks.value_or(for_ever);
        const Truncation truncation = for_any_run(plan);
        record(plan, truncation);
        if (runner.target.is_exact()) plan.budget.cells.reset();
        const std::unique_ptr<Engine> engine = runner.target.start(truncation.net);
        const std::optional<bool> answer = recognise(*engine, truncation.net, *word_, limit);
        const Status status = answer ? Status::halted : engine->status();
        runner.report_run(report, truncation.net, status, engine->ticks());
        if (answer) report.truth("accepted", *answer);
        return runner.finish(report, truncation.net, *engine, status);
    }

    CheckResult check(const CheckLimits& limits) const override {
        return check_recogniser(language_, truncation_, limits);
    }

private:
    const RealNet& real_net() const override { return net_; }
    Tolerance tolerance(PlanOptions& /*plan*/) const override { return {0}; }

    Truncation for_signal(PlanOptions& plan, const std::string& signal) const override {
        if (word_) throw InputError("--signal has the words, so it cannot go with --input");
        if (is_pipe(signal)) {
            throw InputError("{}: a signal of words is read twice, so it cannot be a pipe", signal);
        }
        const std::size_t needed = truncate_for_signal(net_, {0}, plan, signal).digits[0];
        return for_words(plan, words_for(std::max<std::size_t>(needed, 1)));
    }

    Truncation for_any_run(PlanOptions& plan) const override {
        if (word_) return for_words(plan, words_for(word_number(*word_)));
        if (tolerance_.digits) return for_words(plan, *tolerance_.digits);
        std::optional<std::size_t> length = language_.longest;
        if (const auto& ticks = plan.budget.ticks)
            length = std::min(*ticks, length.value_or(*ticks));
        if (!length) {
            throw InputError("the language has no 'length' line; give one, or --ticks or --digits");
        }
        return for_words(plan, words_up_to(*length));
    }

    /// All that there are of its length, so that one net serves them.
    std::size_t words_for(std::size_t number) const {
        if (tolerance_.digits && *tolerance_.digits < number) {
            throw InputError("the word needs {} digits, and --digits allows {}", number,
                             *tolerance_.digits);
        }
        return tolerance_.digits.value_or(
            std::max(number, language_.members.available(words_up_to(word_length(number)))));
    }

    Truncation for_words(PlanOptions& plan, std::size_t words) const {
        Truncation truncation = truncated_recogniser(language_, words);
        const std::uint64_t cells = recogniser_cells(words);
        if (plan.budget.cells > cells) {
            throw InputError("with over {} cells, a word past the {} digits would get an answer",
                             cells, words);
        }
        if (!plan.budget.cells && !plan.bits) plan.budget.cells = cells;
        return truncation;
    }

    Language language_;
    std::optional<std::string> word_;
    RealNet net_;
};

std::unique_ptr<RealProgram> read_real_program(const ProgramRequest& request) {
    const std::filesystem::path extension = std::filesystem::path(request.path).extension();
    if (extension == ".words" || extension == ".WORDS") {
        if (request.input && request.plan.real.may_stay_unread) {
            throw InputError("this net takes its words on lines, so it cannot hold --input");
        }
        return std::make_unique<RecogniserProgram>(
            read_language(read_text_file(request.path), request.path), request.input);
    }
    if (request.format == "stack") {
        const auto source = read_if_oracle_machine(request.text, request.path, request.input);
        if (!source) return nullptr;
        for (const std::string& text : source->notes) note(text);
        return std::make_unique<OracleProgram>(*source);
    }
    std::optional<RealNet> net = read_if_real_net(request.text, request.path);
    if (!net) return nullptr;
    if (request.input) {
        throw InputError("{}: --input is for machines; give a net its inputs with --signal",
                         request.path);
    }
    return std::make_unique<PlainRealNet>(std::move(*net));
}

class RealKind final : public ProgramKind {
public:
    void declare(Options& options, Use /*use*/) override {
        options.heading("Real weights");
        options.count("--digits", digits_,
                      "Read this many digits of each (default the fewest that keep the error)");
    }

    std::unique_ptr<Program> load(const ProgramRequest& request) const override {
        std::unique_ptr<RealProgram> program = read_real_program(request);
        if (program) program->prepare(request, digits_);
        return program;
    }

private:
    std::optional<std::uint64_t> digits_;
};

}  // namespace

std::shared_ptr<ProgramKind> real_kind() {
    return std::make_shared<RealKind>();
}

}  // namespace satlin::cli
