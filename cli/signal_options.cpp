#include "signal_options.hpp"

#include "report.hpp"

namespace satlin::cli {

SignalReader open_signal(const std::string& path, const Net& net, const PlanOptions& plan) {
    std::vector<std::string> names;
    names.reserve(net.inputs.size());
    for (const Input& input : net.inputs) names.push_back(input.name);
    SignalReader reader(path, names, plan.model ? Columns::by_name_or_order : Columns::by_name);
    for (const std::string& text : reader.notes()) note(text);
    return reader;
}

SignalOptions signal_options(const PlanOptions& plan) {
    return {.input_range = plan.budget.input_range,
            .ticks = plan.budget.ticks.value_or(for_ever),
            .model = plan.model};
}

void note_rows(const SignalResult& result) {
    if (result.rounded_samples > 0) {
        note(fmt::format(
            "{} samples were rounded to their input's grid; --input-bits makes it finer",
            result.rounded_samples));
    }
    if (result.unused_rows > 0) {
        note(fmt::format("{} rows came after the net halted or reached --ticks",
                         result.unused_rows));
    }
}

}  // namespace satlin::cli
