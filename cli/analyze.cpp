#include <nlohmann/json.hpp>

#include "analysis/describe.hpp"
#include "analysis/worst_input.hpp"
#include "curve_options.hpp"
#include "model_options.hpp"
#include "report.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/support/error.hpp"
#include "source_options.hpp"
#include "support/files.hpp"

namespace satlin::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// `full` has the accumulators that the widths call for, and `built` what is left of them once
/// the stacks' tails are in RAM.
void report_neurons(Report& report, const Datapath& full, const Datapath& built) {
    const Plan& plan = *full.plan;
    Rows rows{{"neuron", "bits", "fraction", "accumulator", "as built", "growth", "why"}};
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        const NeuronPlan& neuron = plan.neurons[i];
        const std::string& name = plan.net.neurons[i].name;
        const Bits accumulator = full.registers[i].sum.format.width;
        const Register& window = built.registers[i];
        if (nlohmann::json* json = report.json()) {
            (*json)["neurons"].push_back({{"name", name},
                                          {"bits", neuron.bits()},
                                          {"fraction_bits", neuron.fraction_bits},
                                          {"accumulator_bits", accumulator},
                                          {"built_bits", window.format.width},
                                          {"built_accumulator_bits", window.sum.format.width},
                                          {"boolean", neuron.fraction_bits == 0},
                                          {"saturates", neuron.saturates},
                                          {"growth", growth_text(neuron)},
                                          {"reason", neuron.reason}});
            continue;
        }
        rows.push_back({name, std::to_string(neuron.bits()), std::to_string(neuron.fraction_bits),
                        std::to_string(accumulator),
                        fmt::format("{}, {}", window.format.width, window.sum.format.width),
                        growth_text(neuron), reason_text(neuron)});
    }
    report.table(rows);
}

void report_lets(Report& report, const Datapath& full, const Datapath& built) {
    Rows rows{{"let", "bits", "fraction", "as built"}};
    for (std::size_t i = 0; i < full.lets.size(); ++i) {
        const std::string& name = full.net().lets[i].name;
        const Format& format = full.lets[i].format;
        const Bits built_bits = built.lets[i].format.width;
        if (nlohmann::json* json = report.json()) {
            (*json)["lets"].push_back({{"name", name},
                                       {"bits", format.width},
                                       {"fraction_bits", format.fraction},
                                       {"built_bits", built_bits}});
        }
        rows.push_back({name, std::to_string(format.width), std::to_string(format.fraction),
                        std::to_string(built_bits)});
    }
    if (rows.size() > 1) report.table(rows);
}

void report_quotients(Report& report, const Plan& plan) {
    Rows rows{{"quotient", "denominator", "in binary"}};
    for (const auto& [let, quotient] : plan.lets) {
        if (plan.net.lets[let].operation != Operation::quotient) continue;
        const std::string& name = plan.net.lets[let].name;
        if (nlohmann::json* json = report.json()) {
            (*json)["quotients"].push_back({{"name", name},
                                            {"proved_exact", quotient.low_bits == LowBits::zero},
                                            {"may_fault", quotient.may_fault},
                                            {"reason", quotient.reason}});
        }
        rows.push_back(
            {name, quotient.may_fault ? "not proved nonzero" : "never zero", quotient.reason});
    }
    if (rows.size() > 1) report.table(rows);
}

void report_tails(Report& report, const Datapath& built) {
    Rows rows{{"tail in RAM", "digits", "bits a digit"}};
    for (const Tail& tail : built.tails) {
        const Bits stored = tail.digit_bits - tail.zero_bits;
        if (nlohmann::json* json = report.json()) {
            (*json)["tails"].push_back(
                {{"name", tail.name}, {"digits", tail.capacity}, {"digit_bits", stored}});
        }
        rows.push_back({tail.name, std::to_string(tail.capacity), std::to_string(stored)});
    }
    if (rows.size() > 1) report.table(rows);
}

/// What the widths are proved for.
void report_conditions(Report& report, const Plan& plan) {
    const auto [cells, ticks] = conditions_of(plan);
    if (cells) report.count("cells", *cells);
    if (ticks) report.count("ticks", *ticks);
}

void report_errors(Report& report, const Plan& plan, const MeasuredError& found,
                   const ModelPorts& ports) {
    report.number("error_found",
                  Rational(ports.user_error(found.output_errors) - ports.activation_error).get_d());
    report.count("error_found_at_tick", found.inputs.size());
    Rows rows{{"output", "bound proved", "error found"}};
    for (std::size_t i = 0; i < found.output_errors.size(); ++i) {
        const std::string& name = plan.net.neurons[plan.net.outputs[i]].name;
        const Rational& scale = ports.outputs[i].scale;
        const double bound = rounded_up(plan.output_errors[i] * scale + ports.activation_error);
        const double error = Rational(found.output_errors[i] * scale).get_d();
        if (nlohmann::json* json = report.json()) {
            (*json)["outputs"].push_back(
                {{"name", name}, {"error_bound", bound}, {"error_found", error}});
        }
        rows.push_back({name, fmt::format("{:.4g}", bound), fmt::format("{:.4g}", error)});
    }
    report.table(rows);
}

void write_signal(const std::string& path, const Net& net, InputSequence signal,
                  const ModelPorts& ports) {
    // The last rows have not yet reached the outputs.
    signal.resize(signal.size() - std::min<std::size_t>(signal.size(), ports.delay));
    std::vector<std::string> names(net.inputs.size());
    std::ranges::transform(net.inputs, names.begin(), &Input::name);
    OutputFile file(path);
    SignalWriter writer(file.stream(), names, {path});
    for (std::vector<Rational>& tick : signal) {
        for (std::size_t i = 0; i < tick.size(); ++i) tick[i] = ports.inputs[i].to_user(tick[i]);
        writer.write(tick);
    }
    writer.finish();
    file.commit();
}

class Analyze final : public Command {
public:
    void declare(Options& options) override {
        source_.declare(options, Use::analyze);
        plan_.declare(options);
        options.text("--worst-input", "FILE.csv", worst_input_,
                     "Save the signal with the largest error found, for run --signal");
        curve_.declare(options);
        options.examples({"satlin analyze 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --cells 12289",
                          "satlin analyze space/anbn.stack --longest 4096",
                          "satlin analyze filter.net --input-bits 12 --error 2^-12"});
    }

    Exit run(Report& report) override {
        const Loaded loaded = load_for_plan(source_, plan_);
        const Datapath full = lower(plan_.plan(loaded.net()), Layout::flat);
        const Datapath built = lower(*full.plan);
        const std::optional<MeasuredError> found = search(loaded.net(), *full.plan);
        const std::vector<CurvePoint> curve = curve_.measure(loaded);
        report_accuracy(report, *full.plan, plan_);
        report_conditions(report, *full.plan);
        if (found) report_errors(report, *full.plan, *found, ports(loaded.net()));
        report_ports(report, loaded.net(), plan_);
        if (loaded.program) loaded.program->analyze(report, *full.plan);
        report_neurons(report, full, built);
        report_lets(report, full, built);
        report_quotients(report, *full.plan);
        report_tails(report, built);
        report_curve(report, loaded, curve);
        if (!found || !found->refutes(*full.plan)) return Exit::done;
        note("the input found breaks the bound, which is a fault in satlin");
        return Exit::refuted;
    }

private:
    ModelPorts ports(const Net& net) const { return plan_.model.value_or(plain_ports(net)); }

    /// None if there is no error to look for.
    std::optional<MeasuredError> search(const Net& source, const Plan& plan) const {
        std::optional<MeasuredError> found;
        if (plan_.calibration) {
            if (worst_input_)
                throw InputError("--worst-input tests a bound, and --calibrate gives none");
            return found;
        }
        if (!plan.exact && !source.outputs.empty()) found = find_worst_input(source, plan);
        if (!worst_input_) return found;
        if (!found || source.inputs.empty()) {
            throw InputError(
                "--worst-input needs a net that has inputs and outputs and is rounded");
        }
        write_signal(*worst_input_, source, found->inputs, ports(source));
        return found;
    }

    std::optional<std::string> worst_input_;
    SourceOptions source_;
    PlanOptions plan_;
    CurveRequest curve_;
};

}  // namespace

CommandEntry analyze_command() {
    return {"analyze", "Derive each neuron's width from the weights", std::make_shared<Analyze>()};
}

}  // namespace satlin::cli
