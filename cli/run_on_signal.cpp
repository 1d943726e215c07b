#include <fmt/format.h>

#include "runner.hpp"
#include "satlin/net/input_grid.hpp"
#include "satlin/run/signal.hpp"

namespace satlin::cli {

Exit run_on_signal(Report& report, Runner& runner, const Net& source, const std::string& signal,
                   const std::string& output) {
    const PlanOptions& plan = runner.target.plan;
    if (source.outputs.empty() && !runner.dump) throw InputError("the net has no outputs to write");
    const Net net = with_input_bits(source, plan.budget.input_bits);
    std::vector<std::string> names;
    names.reserve(net.inputs.size());
    for (const Input& input : net.inputs) names.push_back(input.name);
    SignalReader reader(signal, names, plan.model ? Columns::by_name_or_order : Columns::by_name);
    for (const std::string& text : reader.notes()) note(text);
    OutputFile file(output);
    const std::unique_ptr<Engine> engine = runner.target.start(net);
    const bool has_flag = plan.calibration != nullptr;
    std::uint64_t saturated = 0;
    const auto count_flags = [&](std::span<const Rational> row) {
        if (has_flag && row.back() != 0) ++saturated;
    };
    const SignalResult result =
        run_signal(*engine, net, reader, file.stream(),
                   {plan.budget.input_range, plan.budget.ticks.value_or(for_ever),
                    std::ref(runner.progress), plan.model, count_flags});
    if (result.rounded_samples > 0) {
        note(fmt::format(
            "{} samples were rounded to their input's grid; --input-bits makes it finer",
            result.rounded_samples));
    }
    if (result.unused_rows > 0) {
        note(fmt::format("{} rows came after the net halted or reached --ticks",
                         result.unused_rows));
    }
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
