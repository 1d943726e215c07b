// A model's layers, and how much of the run's error each one causes.

#include <algorithm>
#include <cmath>

#include "report/float_engine.hpp"
#include "report/layer_widths.hpp"
#include "report/sections.hpp"

namespace satlin::page {
namespace {

using error_bounds::FloatGraph;

/// For each layer.
constexpr double layer_work = 2e7;
constexpr std::uint64_t most_layer_ticks = 2000;

/// The source, with the plan's weights and widths in just the layers of this name.
FloatEngine with_layer_quantized(const Plan& plan, FloatGraph graph, const FloatGraph& quantized,
                                 const std::string& name) {
    std::vector<FloatEngine::Rounding> rounding(graph.slots());
    for (const Layer& layer : plan.net.layers) {
        if (layer.name != name) continue;
        for (const Signal row : layer.rows) {
            const bool is_let = row.kind == Signal::Kind::let;
            const std::size_t slot = is_let ? plan.net.slot(row) : graph.next_slot(row.index);
            graph.at(slot) = quantized.at(slot);
            // Only a sum that is truncated has half a place in its bias.
            const auto round = [&](const auto& own, bool is_sum) {
                if (is_sum && own.low_bits == LowBits::zero) return;
                rounding[slot] = {std::exp2(-own.fraction_bits), is_sum ? 0 : 0.5};
            };
            if (!is_let) {
                round(plan.neurons[row.index], true);
            } else if (const auto own = plan.lets.find(row.index); own != plan.lets.end()) {
                round(own->second, plan.net.lets[row.index].operation == Operation::clamp);
            }
        }
    }
    return FloatEngine(std::move(graph), std::move(rounding));
}

}  // namespace

json layers_section(const Study& study) {
    const Plan& plan = study.plan;
    if (study.model == nullptr || plan.net.layers.empty()) return nullptr;
    json section{{"rows", json(layer_widths(study.subject.datapath))}};
    const FloatGraph source(study.subject.net, plan.input_range);
    const FloatGraph quantized(plan.net, plan.input_range);
    if (plan.exact || source.slots() != quantized.slots()) return section;

    const std::vector<std::size_t> outputs = study.outputs();
    const std::uint64_t ticks =
        std::max(std::min(static_cast<std::uint64_t>(layer_work / source.work), most_layer_ticks),
                 study.model->one_result ? plan.ticks.value_or(1) : 1);
    const auto trace = [&](FloatEngine engine) {
        return trace_of(engine, study.recording, study.model, outputs, ticks);
    };
    const Trace expected = trace(FloatEngine(source));
    section["ticks"] = expected.size() - 1;
    std::vector<std::string> measured;
    for (json& row : section["rows"]) {
        const std::string name = row["name"];
        if (std::ranges::count(measured, name) > 0) continue;
        measured.push_back(name);
        const Trace actual = trace(with_layer_quantized(plan, source, quantized, name));
        Rational largest;
        for (std::size_t time = 0; time < actual.size(); ++time) {
            for (std::size_t i = 0; i < outputs.size() && actual[time].has_result; ++i) {
                largest = std::max<Rational>(
                    largest, abs(actual[time].values[i] - expected[time].values[i]) *
                                 study.model->outputs[i].scale);
            }
        }
        row["error"] = largest.get_d();
    }
    return section;
}

}  // namespace satlin::page
