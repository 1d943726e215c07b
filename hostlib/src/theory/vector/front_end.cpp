#include <nlohmann/json.hpp>

#include "satlin/vector/check.hpp"
#include "satlin/vector/run.hpp"
#include "satlin/vector/text.hpp"
#include "theory/front_ends.hpp"

namespace satlin {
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

void add_word_result(const Integer& result, Json& fields) {
    if (result > 1) {
        fields["tape"] = result.get_str(2).substr(1);
    } else {
        fields["accepted"] = result == 1;
    }
}

class VectorMachine final : public Program {
public:
    explicit VectorMachine(const LoadRequest& request)
        : Program(request), source_(load_vector_file(request.source, request.settings.input)) {
        request.allow_only({"input", "register_bits"});
        if (const auto& length = request.settings.register_bits) {
            source_.program.require_room(*length);
            source_.bits = static_cast<Bits>(*length);
        }
        // A run finds its length as it goes.
        if (request.use == Use::run) return;
        compiled_ = compile_vector(source_.program, source_.input,
                                   source_.bits ? *source_.bits : tried_bits());
        // Neurons and quotients need a cell for each bit of a register.
        if (!budget.cells && !bits) budget.cells = compiled_.bits;
    }

    const Net& net() const override { return compiled_.net; }
    bool has_steps() const override { return true; }
    void describe(Json& fields, const Datapath* /*datapath*/) const override {
        fields["register_bits"] = compiled_.bits;
    }

    Ending run(const Bench& bench, Json& fields) override {
        const VectorProgram& program = source_.program;
        VectorRunOptions options{.bits = source_.bits,
                                 .ticks = budget.ticks,
                                 .steps = bench.request.steps,
                                 .on_progress = report_ticks};
        // A truncated net cannot be trusted to say how long its registers must be.
        if (!options.bits && (!bench.can_restart || bits))
            options.bits = run_vector(program, source_.input, start_on_host, options).compiled.bits;
        options.on_step = bench.tracer<VectorState>(std::bind_front(vector_step_line, program));
        const bool sets_cells = !budget.cells && !bits && bench.request.on != "exact";
        const auto start = [&](const VectorNet& compiled) {
            if (sets_cells) budget.cells = compiled.bits;
            return bench.start(compiled.net);
        };
        VectorRun run = run_vector(program, source_.input, start, options);
        compiled_ = run.compiled;
        fields["steps"] = run.end.steps;
        describe(fields, nullptr);
        if (run.status == Status::halted) {
            fields["result"] = run.end.registers.front().get_str();
            fields["result_hex"] = in_hex(run.end.registers.front());
            if (!source_.letters.empty()) add_word_result(run.end.registers.front(), fields);
        }
        if (run.overflowed()) {
            note(fmt::format(
                "{} does not fit registers of {} bits; `register_bits` sets their length",
                overflow_cause(run.end), compiled_.bits));
        }
        return {std::move(run.engine), run.status};
    }

    bool has_source() const override { return true; }
    CheckResult check(const CheckLimits& limits) const override {
        return check_vector(source_.program, compiled_, limits);
    }

private:
    /// The length at which the net runs without overflow, as far as a trial on the host shows.
    Bits tried_bits() const {
        const VectorRun trial = run_vector(source_.program, source_.input, start_on_host,
                                           {.should_stop = is_long_trial});
        if (trial.status == Status::running) {
            note(fmt::format(
                "registers of {} bits last for {} steps, but the program goes on; `register_bits` "
                "sets their length",
                trial.compiled.bits, trial.end.steps));
        }
        return trial.compiled.bits;
    }

    std::string overflow_cause(const VectorState& end) const {
        const VectorProgram& program = source_.program;
        if (program.constant_bits() > compiled_.bits) return "a constant";
        if (end.next == program.instructions.size()) return "a value";
        return fmt::format("the shift in line {}", program.instructions[end.next].line);
    }

    VectorSource source_;
    VectorNet compiled_;
};

}  // namespace

std::unique_ptr<Program> load_vector_program(const LoadRequest& request) {
    if (request.format() != "vector" && !request.has_extension(".vec")) return nullptr;
    return std::make_unique<VectorMachine>(request);
}

}  // namespace satlin
