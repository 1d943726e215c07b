// A filter's frequency response, with its own coefficients and with the rounded ones.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <set>

#include "analysis/float_graph.hpp"
#include "report/sections.hpp"
#include "satlin/model/translate.hpp"

namespace satlin::page {
namespace {

/// A gain is known at each multiple of 1 / bins cycles a sample.
constexpr std::size_t bins = 1 << 16;
/// The linear chart has this many points up to the sample rate.
constexpr std::size_t linear_points = 1024;
constexpr double points_an_octave = 32;
constexpr double response_work = 4e8;
/// The state counts as at rest once it is this far below its peak.
constexpr double rest = 1e-14;
constexpr double least_decibels = -200;

/// From the first input to the first output, or empty if it does not die away in time. It is added
/// up modulo `bins` ticks, which leaves the gain at each bin as it is.
std::vector<double> impulse_response(const Net& net, const ModelPorts& ports) {
    error_bounds::FloatGraph graph(net, {});
    for (error_bounds::FloatGraph::Node& node : graph.nodes) {
        node.row.bias = 0;
        node.limits = error_bounds::whole_line;
    }
    error_bounds::Numbers values(graph.slots());
    values[0] = Rational(ports.outputs[0].scale / ports.inputs[0].scale).get_d();
    std::vector<double> wrapped;
    double peak = 0;
    for (std::uint64_t tick = 0;; ++tick) {
        if (static_cast<double>(tick) * graph.work > response_work) return {};
        graph.evaluate(values);
        graph.advance(values, values);
        values[0] = 0;
        if (tick < bins) wrapped.push_back(0);
        wrapped[tick % bins] += values[graph.inputs + net.outputs[0]];
        double size = 0;
        for (const double value : values) size += std::abs(value);
        if (!std::isfinite(size)) return {};
        peak = std::max(peak, size);
        if (size <= rest * peak) return wrapped;
    }
}

std::complex<double> gain_at(std::size_t bin, const std::vector<double>& impulse) {
    const auto turn = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(bin) / bins);
    std::complex<double> gain;
    for (std::size_t t = impulse.size(); t-- > 0;) gain = gain * turn + impulse[t];
    return gain;
}

Chart gain_chart(std::string title, const std::set<std::size_t>& shown,
                 const std::vector<double>& before, const std::vector<double>& after,
                 std::optional<int> sample_rate) {
    Chart chart{std::move(title),
                sample_rate ? "Hz" : "cycles a sample",
                "dB",
                {{"As designed", "proved"},
                 {"With quantized coefficients", "measured"},
                 {"Their difference", "searched"}}};
    for (const std::size_t bin : shown) {
        const auto designed = gain_at(bin, before), built = gain_at(bin, after);
        const std::array gains{designed, built, built - designed};
        for (std::size_t i = 0; i < gains.size(); ++i) {
            const double decibels = std::max(20 * std::log10(std::abs(gains[i])), least_decibels);
            // Digits past these are the noise of doubles.
            chart.series[i].points.emplace_back(
                static_cast<double>(bin) / bins * sample_rate.value_or(1),
                std::round(decibels * 1e9) / 1e9);
        }
    }
    return chart;
}

}  // namespace

json response_section(const Study& study) {
    const ModelNet* model = study.model_net();
    if (model == nullptr || !model->is_filter || model->net.inputs.empty()) return nullptr;
    const auto before = impulse_response(model->net, model->ports);
    const auto after = impulse_response(study.plan.net, model->ports);
    if (before.empty() || after.empty())
        return {{"unavailable", "its impulse response lasts too long."}};
    std::set<std::size_t> even, logarithmic;
    for (std::size_t bin = 0; bin <= bins / 2; bin += bins / linear_points) even.insert(bin);
    Chart chart = gain_chart(fmt::format("Gain from {} to {}", model->net.inputs[0].name,
                                         model->net.neurons[model->net.outputs[0]].name),
                             even, before, after, study.options.sample_rate);
    chart.note = fmt::format(
        "Gains are drawn no lower than {} dB. The rounding of values is not in this chart, but is "
        "in the error bound.",
        least_decibels);
    json section = chart;
    // A response that rings for this long has detail between those points, as a low corner does.
    if (before.size() <= linear_points) return section;
    for (int point = 0; point <= points_an_octave * std::log2(bins / 2); ++point)
        logarithmic.insert(std::lround(std::exp2(point / points_an_octave)));
    section["logarithmic"] = gain_chart("The same, with the low frequencies spread out",
                                        logarithmic, before, after, study.options.sample_rate);
    return section;
}

}  // namespace satlin::page
