// A filter's frequency response, with its own coefficients and with the rounded ones.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "analysis/float_graph.hpp"
#include "report/sections.hpp"
#include "satlin/model/translate.hpp"

namespace satlin::page {
namespace {

/// Round the whole unit circle.
constexpr std::size_t frequencies = 1024;
constexpr double response_work = 4e8;
/// The state counts as at rest once it is this far below its peak.
constexpr double rest = 1e-14;
constexpr double least_decibels = -200;

/// From the first input to the first output, from frequency 0 to half the sample rate. Empty if the
/// impulse response does not die away in time. Wrapping it round gives the transform's exact
/// samples.
std::vector<std::complex<double>> response_of(const Net& net, const ModelPorts& ports) {
    error_bounds::FloatGraph graph(net, {});
    for (error_bounds::FloatGraph::Node& node : graph.nodes) {
        node.row.bias = 0;
        node.limits = error_bounds::whole_line;
    }
    error_bounds::Numbers values(graph.slots());
    values[0] = Rational(ports.outputs[0].scale / ports.inputs[0].scale).get_d();
    std::vector<double> wrapped(frequencies);
    double peak = 0;
    for (std::uint64_t tick = 0;; ++tick) {
        if (static_cast<double>(tick) * graph.work > response_work) return {};
        graph.evaluate(values);
        graph.advance(values, values);
        values[0] = 0;
        wrapped[tick % frequencies] += values[graph.inputs + net.outputs[0]];
        double size = 0;
        for (const double value : values) size += std::abs(value);
        if (!std::isfinite(size)) return {};
        peak = std::max(peak, size);
        if (size <= rest * peak) break;
    }
    std::vector<std::complex<double>> turns(frequencies), response(frequencies / 2 + 1);
    for (std::size_t k = 0; k < frequencies; ++k)
        turns[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / frequencies);
    for (std::size_t k = 0; k < response.size(); ++k) {
        for (std::size_t t = 0; t < frequencies; ++t)
            response[k] += wrapped[t] * turns[k * t % frequencies];
    }
    return response;
}

}  // namespace

json response_section(const Study& study) {
    const ModelNet* model = study.model_net();
    if (model == nullptr || !model->is_filter || model->net.inputs.empty()) return nullptr;
    const auto before = response_of(model->net, model->ports);
    const auto after = response_of(study.plan.net, model->ports);
    if (before.empty() || after.empty())
        return {{"unavailable", "its impulse response lasts too long."}};
    Chart chart{fmt::format("Gain from {} to {}", model->net.inputs[0].name,
                            model->net.neurons[model->net.outputs[0]].name),
                "cycles a sample",
                "dB",
                {{"As designed", "proved"},
                 {"With quantized coefficients", "measured"},
                 {"Their difference", "searched"}},
                fmt::format("Gains are drawn no lower than {} dB. The rounding of values is not in "
                            "this chart, but is in the error bound.",
                            least_decibels)};
    for (std::size_t k = 0; k < before.size(); ++k) {
        const std::array gains{before[k], after[k], after[k] - before[k]};
        for (std::size_t i = 0; i < gains.size(); ++i) {
            chart.series[i].points.emplace_back(
                static_cast<double>(k) / frequencies,
                std::max(20 * std::log10(std::abs(gains[i])), least_decibels));
        }
    }
    return chart;
}

}  // namespace satlin::page
