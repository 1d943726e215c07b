// Recognisers that take their word on lines: lr, on-line and off-line machines, and plain nets.

#include "frontend/machine/files/reading_text.hpp"
#include "plan_options.hpp"
#include "program.hpp"
#include "runner.hpp"
#include "satlin/construct/reading.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/space/check.hpp"
#include "satlin/space/decider.hpp"
#include "satlin/support/error.hpp"
#include "takes_word.hpp"

namespace satlin::cli {
namespace {

class ReadingProgram final : public Program, public TakesWord {
public:
    ReadingProgram(Net net, std::optional<ReadingMachine> machine, Word word)
        : net_(std::move(net)), machine_(std::move(machine)), word_(std::move(word)) {}

    const Net& net() const override { return net_; }
    const Word& word() const override { return word_; }

    std::vector<std::string> letters() const override {
        return machine_ ? machine_->letters : std::vector<std::string>{};
    }

    Exit run(Report& report, Runner& runner, const Stepping& /*stepping*/) const override {
        const WordLines lines = word_lines(net_).value_or(WordLines{});
        const std::unique_ptr<Engine> engine = runner.target.start(net_);
        const std::uint64_t limit = runner.target.plan.budget.ticks.value_or(for_ever);
        const std::optional<bool> verdict =
            put_word(*engine, lines, word_, limit, std::ref(runner.progress));
        const Status status = verdict ? Status::halted : engine->status();
        runner.report_run(report, net_, status, engine->ticks());
        if (status == Status::running && engine->ticks() < limit)
            note("the net has settled without an answer, so it will never give one");
        report.count("length", word_.size());
        if (verdict) report.truth("accepted", *verdict);
        return runner.finish(report, net_, *engine, status);
    }

    CheckResult check(const CheckLimits& limits) const override {
        if (!machine_) throw InputError("a plain net has no machine to be checked against");
        return check_reading(*machine_, net_, word_, limits);
    }

private:
    Net net_;
    std::optional<ReadingMachine> machine_;
    Word word_;
};

Word given_word(const std::string& text, const std::vector<std::string>& letters) {
    try {
        if (text.empty()) throw InputError("the lines cannot carry the empty word");
        return parse_word(text, letters);
    } catch (const InputError& error) {
        throw InputError("--input: {}", error.what());
    }
}

std::unique_ptr<Program> load_reading_machine(const ProgramRequest& request) {
    ReadingSource source = read_reading_text(request.text, request.path);
    for (const std::string& text : source.notes) note(text);
    if (request.input && request.use != Use::run && request.use != Use::check) {
        throw InputError("{}: the net takes its word on lines, so it cannot hold --input",
                         request.path);
    }
    if (request.input) source.input = given_word(*request.input, source.machine.letters);
    if (request.use == Use::run && source.input.empty())
        throw InputError("{}: there is no word to run; give one with --input", request.path);
    if (request.use == Use::run || request.input) request.plan.set_length(source.input.size());
    Net net = reading_net(source.machine);
    return std::make_unique<ReadingProgram>(std::move(net), std::move(source.machine),
                                            std::move(source.input));
}

/// A plain net is a program only when it is run on a word.
std::unique_ptr<Program> load_line_net(const ProgramRequest& request) {
    const bool is_net = request.format == "1" || request.path.ends_with(".json");
    if (!is_net || request.text.empty() || !request.input || request.use != Use::run)
        return nullptr;
    Source source = read_source(request.text, request.path);
    Net* net = std::get_if<Net>(&source.content);
    if (net == nullptr || !word_lines(*net)) return nullptr;
    Word word = given_word(*request.input, line_decider(*net).letters);
    request.plan.set_length(word.size());
    return std::make_unique<ReadingProgram>(std::move(*net), std::nullopt, std::move(word));
}

class ReadingKind final : public ProgramKind {
public:
    std::unique_ptr<Program> load(const ProgramRequest& request) const override {
        return reading_named(request.format) ? load_reading_machine(request)
                                             : load_line_net(request);
    }
};

}  // namespace

std::shared_ptr<ProgramKind> reading_kind() {
    return std::make_shared<ReadingKind>();
}

}  // namespace satlin::cli
