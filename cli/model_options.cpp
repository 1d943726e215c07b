#include "model_options.hpp"

#include <nlohmann/json.hpp>

#include "frontend/text/number_text.hpp"
#include "report.hpp"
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
    options.keep_dyadic = !asked.error || *asked.error == 0 || plan.bits;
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
    if (!asked.error && plan.bits) plan.budget.error.reset();
    plan.model = std::move(made.ports);
    const std::string name = path.stem().string();
    return Loaded{name, std::move(made.net), {name + ".net"}};
}

Loaded load_for_plan(const SourceOptions& source, PlanOptions& plan) {
    if (std::optional<Loaded> program = source.load_if_program(plan)) return std::move(*program);
    std::optional<Loaded> model = load_if_model(source, plan);
    return model ? std::move(*model) : source.load_with_word_inside();
}

void report_ports(Report& report, const Net& net, const PlanOptions& plan,
                  const Datapath* datapath) {
    if (!plan.model) return;
    const ModelPorts& ports = *plan.model;
    if (plan.calibration) report.text("ranges", "tested on the calibration data only");
    if (ports.activation_error > 0)
        report.number("activation_error", rounded_up(ports.activation_error));
    report.count("delay", ports.delay);
    if (plan.budget.ticks) report.count("horizon", *plan.budget.ticks);
    const Range& range = plan.budget.input_range;
    report.text("net_input_range", format_fraction(range.low) + ":" + format_fraction(range.high));
    report.line(
        datapath == nullptr
            ? "value = offset + scale * the net's value"
            : "value = offset + scale * the net's value = offset + step * its unsigned code");
    std::vector<std::vector<std::string>> rows{{"signal", "offset", "scale"}};
    if (datapath != nullptr) rows[0].insert(rows[0].end(), {"step", "bits", "first bit"});
    Bits first_bit = 0;
    const auto add = [&](const char* key, Signal signal, const Scaling& scaling) {
        const std::string& name = net.name(signal);
        rows.push_back({name, format_decimal(scaling.offset), format_decimal(scaling.scale)});
        nlohmann::json entry{
            {"name", name}, {"offset", scaling.offset.get_d()}, {"scale", scaling.scale.get_d()}};
        if (datapath != nullptr) {
            const Format& format = datapath->format(signal);
            const Rational step = scaled(scaling.scale, -format.fraction);
            rows.back().insert(
                rows.back().end(),
                {format_decimal(step), std::to_string(format.width), std::to_string(first_bit)});
            entry.update(
                {{"step", step.get_d()}, {"bits", format.width}, {"first_bit", first_bit}});
            first_bit += format.width;
        }
        if (nlohmann::json* json = report.json()) (*json)[key].push_back(std::move(entry));
    };
    for (std::size_t i = 0; i < net.inputs.size(); ++i)
        add("input_scaling", model_input(i), ports.inputs[i]);
    first_bit = 0;
    for (std::size_t i = 0; i < net.outputs.size(); ++i)
        add("output_scaling", neuron_signal(net.outputs[i]), ports.outputs[i]);
    report.table(rows);
}

}  // namespace satlin::cli
