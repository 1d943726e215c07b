#include <fmt/format.h>

#include "program.hpp"
#include "runner.hpp"
#include "satlin/support/error.hpp"
#include "satlin/vector/check.hpp"
#include "satlin/vector/run.hpp"
#include "satlin/vector/text.hpp"

namespace satlin::cli {
namespace {

std::string in_hex(const Integer& value) {
    return (value < 0 ? "-0x" : "0x") + Integer(abs(value)).get_str(16);
}

/// A step's count, the line that comes next, and every register.
std::string vector_step_line(const VectorProgram& program, const VectorState& state) {
    const bool has_ended = state.next == program.instructions.size();
    std::string text = fmt::format(
        "{:>6}  {:<9}", state.steps,
        has_ended ? "end" : fmt::format("line {}", program.instructions[state.next].line));
    for (std::size_t r = 0; r < state.registers.size(); ++r) {
        const Integer& value = state.registers[r];
        text += fmt::format(" {}={}", program.registers[r],
                            register_bits(value) <= 9 ? value.get_str() : in_hex(value));
    }
    return text;
}

/// Neurons and quotients need a cell for each bit of a register.
void set_default_cells(PlanOptions& plan, Bits bits) {
    if (!plan.budget.cells && !plan.bits) plan.budget.cells = bits;
}

/// The length at which the net runs without overflow, as far as a trial on the host shows.
Bits tried_bits(const VectorSource& source) {
    const VectorRun trial =
        run_vector(source.program, source.input, start_on_host, {.should_stop = is_long_trial});
    if (trial.status == Status::running) {
        note(fmt::format(
            "registers of {} bits last for {} steps, but the program goes on; --register-bits "
            "sets their length",
            trial.compiled.bits, trial.end.steps));
    }
    return trial.compiled.bits;
}

class VectorMachine final : public Program {
public:
    VectorMachine(VectorSource source, Bits bits)
        : source_(std::move(source)),
          compiled_(compile_vector(source_.program, source_.input, bits)) {}

    const Net& net() const override { return compiled_.net; }
    bool has_steps() const override { return true; }

    Exit run(Report& report, Runner& runner, const Stepping& stepping) const override {
        const VectorRun run = run_on_target(report, runner, stepping);
        const Net& net = run.compiled.net;
        runner.report_run(report, net, run.status, run.engine->ticks());
        report.count("steps", run.end.steps);
        report.count("register_bits", run.compiled.bits);
        if (run.status == Status::halted && !runner.target.differs()) {
            report.text("result", run.end.registers.front().get_str());
            report.text("result_hex", in_hex(run.end.registers.front()));
        }
        const Exit exit = runner.finish(report, net, *run.engine, run.engine->status());
        if (exit != Exit::done || !run.overflowed()) return exit;
        note(fmt::format("{} does not fit registers of {} bits; --register-bits sets their length",
                         overflow_cause(run), run.compiled.bits));
        return Exit::limit;
    }

    void analyze(Report& report, const Plan& /*plan*/) const override {
        report.count("register_bits", compiled_.bits);
    }

    CheckResult check(const CheckLimits& limits) const override {
        return check_vector(source_.program, compiled_, limits);
    }

private:
    VectorRun run_on_target(Report& report, Runner& runner, const Stepping& stepping) const {
        PlanOptions& plan = runner.target.plan;
        VectorRunOptions options{.bits = source_.bits,
                                 .ticks = plan.budget.ticks,
                                 .steps = stepping.steps,
                                 .on_progress = std::ref(runner.progress)};
        // A truncated net cannot be trusted to say how long its registers must be.
        if (!options.bits && (!runner.target.can_restart() || plan.bits)) {
            options.bits =
                run_vector(source_.program, source_.input, start_on_host, options).compiled.bits;
        }
        if (stepping.trace) {
            options.on_step = [&](const VectorState& state) {
                report.trace(vector_step_line(source_.program, state));
            };
        }
        const auto start = [&, given = plan.budget.cells](const VectorNet& compiled) {
            plan.budget.cells = given;
            if (!runner.target.is_exact()) set_default_cells(plan, compiled.bits);
            return runner.target.start(compiled.net);
        };
        return run_vector(source_.program, source_.input, start, options);
    }

    std::string overflow_cause(const VectorRun& run) const {
        const VectorProgram& program = source_.program;
        if (program.constant_bits() > run.compiled.bits) return "a constant";
        if (run.end.next == program.instructions.size()) return "a value";
        return fmt::format("the shift in line {}", program.instructions[run.end.next].line);
    }

    VectorSource source_;
    VectorNet compiled_;
};

class VectorKind final : public ProgramKind {
public:
    void declare(Options& options, Use /*use*/) override {
        options.heading("Vector machines");
        options.count("--register-bits", bits_,
                      "Every register's length, a power of two (default what the input needs)");
    }

    std::unique_ptr<Program> load(const ProgramRequest& request) const override {
        const std::filesystem::path extension = std::filesystem::path(request.path).extension();
        if (request.format != "vector" && extension != ".vec" && extension != ".VEC") {
            return nullptr;
        }
        VectorSource source = load_vector_file(request.path, request.input);
        if (bits_) {
            source.program.require_room(*bits_);
            source.bits = static_cast<Bits>(*bits_);
        }
        // A run finds its length as it goes.
        const bool is_run = request.use == Use::run;
        const Bits bits = source.bits ? *source.bits
                          : is_run    ? starting_bits(source.program, source.input)
                                      : tried_bits(source);
        if (!is_run) set_default_cells(request.plan, bits);
        return std::make_unique<VectorMachine>(std::move(source), bits);
    }

private:
    std::optional<std::uint64_t> bits_;
};

}  // namespace

std::shared_ptr<ProgramKind> vector_kind() {
    return std::make_shared<VectorKind>();
}

}  // namespace satlin::cli
