#include "model_options.hpp"

#include <nlohmann/json.hpp>

#include "report.hpp"
#include "satlin/formats/number_text.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {

std::optional<Loaded> load_if_model(const SourceOptions& source, PlanOptions& plan) {
    const std::filesystem::path path = source.argument;
    if (!is_model_file(path)) return std::nullopt;
    source.programs.refuse_options(source.argument);
    if (source.input || source.lines || source.printed_base ||
        source.construction != SourceOptions{}.construction) {
        throw InputError(
            "{}: this is a model, and --input, --lines and --construction are for machines",
            source.argument);
    }
    const Budget asked = plan.budget;
    ModelOptions options{.input_bits = asked.input_bits, .steps = asked.ticks};
    if (plan.has_input_range) options.input_range = asked.input_range;
    const Model model = load_model(path);
    options.error = asked.error.value_or(scaled(1, -default_error_bits));
    if (source.calibration_data) {
        if (plan.bits)
            throw InputError("--calibrate finds the widths, so it cannot go with --bits");
        SignalReader data(*source.calibration_data, model.inputs, Columns::by_name_or_order);
        for (const std::string& text : data.notes()) note(text);
        plan.calibration = std::make_shared<const Calibration>(calibrate(model, data, options));
    }
    ModelNet made = plan.calibration ? plan.calibration->made : translate(model, options);
    plan.budget = made.budget;
    plan.budget.cells = asked.cells;
    if (asked.error || !plan.bits) plan.budget.error = made.ports.net_error(options.error);
    plan.model = std::move(made.ports);
    const std::string name = path.stem().string();
    return Loaded{name, std::move(made.net), {name + ".net"}};
}

Loaded load_for_plan(const SourceOptions& source, PlanOptions& plan) {
    if (std::optional<Loaded> program = source.load_if_program(plan)) return std::move(*program);
    std::optional<Loaded> model = load_if_model(source, plan);
    return model ? std::move(*model) : source.load_with_word_inside();
}

void report_ports(Report& report, const Net& net, const PlanOptions& plan) {
    if (!plan.model) return;
    const ModelPorts& ports = *plan.model;
    if (plan.calibration) report.text("ranges", "tested on the calibration data only");
    if (ports.activation_error > 0)
        report.number("activation_error", rounded_up(ports.activation_error));
    report.count("delay", ports.delay);
    if (plan.budget.ticks) report.count("horizon", *plan.budget.ticks);
    const Range& range = plan.budget.input_range;
    report.text("net_input_range", format_fraction(range.low) + ":" + format_fraction(range.high));
    report.line("value = offset + scale * the net's value");
    std::vector<std::vector<std::string>> rows{{"signal", "offset", "scale"}};
    const auto add = [&](const char* key, const std::string& name, const Scaling& scaling) {
        rows.push_back({name, format_decimal(scaling.offset), format_decimal(scaling.scale)});
        if (nlohmann::json* json = report.json()) {
            (*json)[key].push_back({{"name", name},
                                    {"offset", scaling.offset.get_d()},
                                    {"scale", scaling.scale.get_d()}});
        }
    };
    for (const Input& input : net.inputs) add("input_scaling", input.name, ports.input);
    for (std::size_t i = 0; i < net.outputs.size(); ++i)
        add("output_scaling", net.neurons[net.outputs[i]].name, ports.outputs[i]);
    report.table(rows);
}

}  // namespace satlin::cli
