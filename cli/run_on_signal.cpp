#include "ir/input_grid.hpp"
#include "runner.hpp"
#include "signal_options.hpp"

namespace satlin::cli {

Exit run_on_signal(Report& report, Runner& runner, const Net& source, const std::string& signal,
                   const std::string& output) {
    const PlanOptions& plan = runner.target.plan;
    if (source.outputs.empty() && !runner.dump) throw InputError("the net has no outputs to write");
    const Net net = with_input_bits(source, plan.budget.input_bits);
    SignalReader reader = open_signal(signal, net, plan);
    OutputFile file(output);
    const std::unique_ptr<Engine> engine = runner.target.start(net);
    const bool has_flag = plan.calibration != nullptr;
    SignalOptions options = signal_options(plan);
    options.on_progress = std::ref(runner.progress);
    options.output_file = output;
    options.has_flag = has_flag;
    const SignalResult result = run_signal(*engine, net, reader, file.stream(), options);
    const std::uint64_t saturated = has_flag ? result.flagged_rows : 0;
    note_rows(result);
    runner.report_run(report, net, engine->status(), result.ticks);
    report.count("rounded_samples", result.rounded_samples);
    if (has_flag) report.count("saturated_rows", saturated);
    const Exit status = runner.finish(report, net, *engine, engine->status());
    if (status != Exit::done) return status;
    file.commit();
    if (saturated == 0) return status;
    note("the signal left the calibrated ranges, so the rows marked 'saturated' may be wrong");
    return Exit::refuted;
}

}  // namespace satlin::cli
