#include <algorithm>

#include "analysis/describe.hpp"
#include "driver/front_ends.hpp"
#include "report/boards.hpp"
#include "report/layer_widths.hpp"
#include "satlin/compilation.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "satlin/model/calibrate.hpp"
#include "satlin/precision/worst_input.hpp"
#include "support/files.hpp"
#include "theory/front_ends.hpp"

namespace satlin {
namespace {

/// `full` has the accumulators that the widths call for, and `built` what is left of them once
/// the stacks' tails are in RAM.
void add_widths(Json& fields, const Datapath& full, const Datapath& built) {
    const Plan& plan = *full.plan;
    for (const Tail& tail : built.tails) {
        fields["tails"].push_back({{"name", tail.name},
                                   {"digits", tail.capacity},
                                   {"digit_bits", tail.digit_bits - tail.zero_bits}});
    }
    for (const auto& [let, own] : plan.lets) {
        if (plan.net.lets[let].operation != Operation::quotient) continue;
        fields["quotients"].push_back({{"name", plan.net.lets[let].name},
                                       {"proved_exact", own.low_bits == LowBits::zero},
                                       {"may_fault", own.may_fault},
                                       {"reason", own.reason}});
    }
    Json neurons = Json::array();
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        const NeuronPlan& neuron = plan.neurons[i];
        neurons.push_back({{"name", plan.net.neurons[i].name},
                           {"bits", neuron.bits()},
                           {"fraction_bits", neuron.fraction_bits},
                           {"accumulator_bits", full.registers[i].sum.format.width},
                           {"built_bits", built.registers[i].format.width},
                           {"built_accumulator_bits", built.registers[i].sum.format.width},
                           {"boolean", neuron.fraction_bits == 0},
                           {"saturates", neuron.saturates},
                           {"growth", growth_text(neuron)},
                           {"reason", neuron.reason}});
    }
    fields["neurons"] = std::move(neurons);
    for (std::size_t i = 0; i < full.lets.size(); ++i) {
        const Format& format = full.format(let_signal(i));
        fields["lets"].push_back({{"name", plan.net.lets[i].name},
                                  {"bits", format.width},
                                  {"fraction_bits", format.fraction},
                                  {"built_bits", built.format(let_signal(i)).width}});
    }
}

void add_errors(Json& fields, const Guarantee& guarantee, const MeasuredError& found,
                const ModelPorts& ports) {
    Json outputs;
    double largest = 0;
    for (std::size_t i = 0; i < found.output_errors.size(); ++i) {
        const double error = Rational(found.output_errors[i] * ports.outputs[i].scale).get_d();
        largest = std::max(largest, error);
        outputs.push_back({{"name", guarantee.outputs[i].name},
                           {"error_bound", rounded_up(guarantee.outputs[i].bound)},
                           {"error_found", error}});
    }
    fields.update({{"error_found", largest}, {"error_found_at_tick", found.inputs.size()}});
    const Rational rounding =
        std::ranges::max(guarantee.outputs, {}, &Guarantee::Output::rounding).rounding;
    if (rounding > 0) fields["bound_kept_for_rounding_outputs"] = rounded_up(rounding);
    fields["outputs"] = outputs;
}

}  // namespace

void write_signal(std::ostream& out, const Net& net, InputSequence signal, const ModelPorts& ports,
                  const std::string& file) {
    // The last rows have not yet reached the outputs.
    signal.resize(signal.size() - std::min<std::size_t>(signal.size(), ports.delay));
    if (!signal.empty() && signal.size() < ports.least_rows())
        signal.resize(ports.least_rows(), std::vector(signal.back()));
    SignalWriter writer(out, input_names(net), {file});
    for (std::vector<Rational>& row : signal) {
        for (std::size_t i = 0; i < row.size(); ++i) row[i] = ports.inputs[i].to_user(row[i]);
        writer.write(row);
    }
    writer.finish();
}

Result Compilation::analyze(const AnalyzeRequest& request) {
    const ContextScope scope(context_);
    const Datapath& built = datapath();
    const Plan& plan = *built.plan;
    const Guarantee promise = guarantee();
    Result result;
    Json& fields = result.fields;
    add_guarantee(fields, promise);
    fields["widest_fraction_bits"] = widest_fraction_bits(plan);
    const auto [cells, ticks] = conditions_of(plan);
    if (cells) fields["cells"] = *cells;
    if (ticks) fields["ticks"] = *ticks;

    const bool can_search = promise.bound && !plan.exact && !net().outputs.empty();
    const FoundError* const on_calibrated = program().calibration_search();
    if (request.worst_input && (!(can_search || on_calibrated != nullptr) || net().inputs.empty()))
        throw InputError("`worst_input` needs a design that rounds, and has inputs and outputs");
    const auto write_worst = [&](const InputSequence& inputs) {
        if (!request.worst_input) return;
        OutputFile file(*request.worst_input);
        write_signal(file.stream(), net(), inputs, ports(), *request.worst_input);
        file.commit();
    };
    if (on_calibrated != nullptr) write_worst(on_calibrated->inputs);
    if (can_search) {
        report_progress("searching for the worst input");
        const MeasuredError found =
            find_worst_input(net(), plan, {.first_tick = ports().first_output_tick()});
        add_errors(fields, promise, found, ports());
        write_worst(found.inputs);
        if (found.refutes(plan)) {
            note("the input found breaks the bound, which is a fault in satlin");
            result.outcome = Outcome::refuted;
        }
    }
    program().analyze(fields);
    program().describe(fields, nullptr);
    fields["layers"] = layer_widths(built);
    fields["targets"] = board_estimates(built, program().budget);
    measure_curve(program(), request.words, fields);
    add_widths(fields, built.tails.empty() ? built : lower(plan, Layout::flat), built);
    return result;
}

}  // namespace satlin
