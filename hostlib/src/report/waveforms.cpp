// The inputs and outputs at every tick of the start of the run, in the user's units.

#include <algorithm>

#include "report/sections.hpp"

namespace satlin::page {
namespace {

constexpr std::uint64_t most_samples = 4000;
constexpr std::uint64_t fewest_samples = 16;
/// For all signals together.
constexpr std::uint64_t samples_written = 60'000;

}  // namespace

json waveforms_section(const Study& study, Engine& engine, const Accuracy& accuracy) {
    const Net& net = study.plan.net;
    if (net.outputs.empty() || (study.machine != nullptr && net.inputs.empty())) return nullptr;
    const ModelPorts ports = study.ports();
    const std::vector<std::size_t> outputs = study.outputs();
    const std::uint64_t affordable = samples_written / (net.inputs.size() + 2 * outputs.size());
    const Trace trace =
        trace_of(engine, study.recording, study.model, outputs,
                 std::clamp(affordable, fewest_samples, most_samples), study.measuring_time());
    // Each list is by time from 1, and has null where there is no sample.
    const auto samples = [&](const auto& at) {
        json list = json::array();
        for (std::size_t time = 1; time < trace.size(); ++time) list.push_back(at(time));
        return list;
    };
    json waves{{"length", trace.size() - 1},
               {"delay", ports.delay},
               {"oneResult", ports.one_result},
               {"inputs", json::array()}};
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const auto input = [&](std::size_t time) {
            return ports.inputs[i].to_user(trace[time].inputs[i]).get_d();
        };
        waves["inputs"].push_back({{"name", net.inputs[i].name}, {"values", samples(input)}});
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto output = [&](std::size_t time) {
            return trace[time].has_result
                       ? json(ports.outputs[i].to_user(trace[time].values[i]).get_d())
                       : json();
        };
        const auto error = [&](std::size_t time) {
            const bool is_known = trace[time].has_result && time < accuracy.output_errors.size();
            return is_known ? json(accuracy.output_errors[time][i]) : json();
        };
        json& wave = waves["outputs"].emplace_back(
            json{{"name", net.neurons[outputs[i]].name}, {"values", samples(output)}});
        if (!accuracy.output_errors.empty()) wave["errors"] = samples(error);
        if (i < study.guarantee.outputs.size())
            wave["bound"] = rounded_up(study.guarantee.outputs[i].bound);
    }
    return waves;
}

}  // namespace satlin::page
