// The errors of a step graph without products are those of its expansion, where every operation is
// a neuron. A curve becomes two neurons there. One has the curve's steepest slope times
// anything in [0, 1], and the other holds the noise of its table.

#include <algorithm>
#include <memory>

#include "analysis/error/widths.hpp"
#include "ir/expand.hpp"
#include "ir/nodes.hpp"

namespace satlin::error_bounds {
namespace {

RampSum slope_and_noise(const Curve& curve) {
    const double sign = curve.function == Function::reciprocal ? -1 : 1;
    return {0, {{sign * steepest_slope(curve.function), 0, 1}, {0, 0, 1}}};
}

class Pipelined {
public:
    Pipelined(const ErrorSystem& system, Effort effort)
        : expansion_(expand(system.rows.net(), slope_and_noise)), plain_{rows_} {
        const Net& graph = system.rows.net();
        if (system.ticks) {
            plain_.ticks =
                std::min(*system.ticks, std::uint64_t{1} << 54) * expansion_.ticks_per_step +
                std::ranges::max(expansion_.times);
            if (*system.ticks > std::uint64_t{1} << 54) plain_.ticks.reset();
        }
        std::vector<bool> is_copy(expansion_.net.neurons.size(), true);
        for (const std::vector<std::size_t>& neurons : expansion_.neurons) {
            for (const std::size_t neuron : neurons) is_copy[neuron] = false;
        }
        if (system.neurons.back() >= computed_nodes(graph)) make_inputs_neurons(graph);
        places_.assign(expansion_.net.neurons.size(), absent);
        parts_.resize(system.size());
        // A let goes before the neuron that shares its stage, and so decides the slope.
        for (const bool neurons : {false, true}) {
            for (std::size_t i = 0; i < system.size(); ++i) {
                if ((system.neurons[i] < graph.neurons.size()) == neurons) add_node(system, i);
            }
        }
        for (std::size_t neuron = 0; neuron < is_copy.size(); ++neuron) {
            const std::vector<Row::Entry>& sources = rows_[neuron].entries;
            const auto has_error = [&](const Row::Entry& source) {
                const std::size_t index = source.slot - graph.inputs.size();
                return index < places_.size() && places_[index] != absent;
            };
            if (is_copy[neuron] && std::ranges::any_of(sources, has_error)) add(neuron, Slope::one);
        }
        plain_.noise = gathered(system.noise);
        widths_.emplace(plain_, effort);
    }

    Numbers errors(const Numbers& noise) const {
        const Numbers plain = widths_->errors(gathered(noise));
        Numbers errors(noise.size());
        for (std::size_t i = 0; i < errors.size(); ++i) {
            for (const std::size_t place : parts_[i]) errors[i] += plain[place] * (1 + roundoff(0));
        }
        return errors;
    }

    Numbers influence(const Numbers& weights) const {
        Numbers plain(plain_.size());
        for (std::size_t i = 0; i < weights.size(); ++i) {
            for (const std::size_t place : parts_[i]) plain[place] += weights[i];
        }
        plain = widths_->influence(plain);
        Numbers result(weights.size());
        for (std::size_t i = 0; i < result.size(); ++i) result[i] = plain[parts_[i].back()];
        return result;
    }

    const std::string& method() const { return widths_->method(widths_->hardest()); }

private:
    static constexpr std::size_t absent = ~std::size_t{0};

    /// The error of an input is the noise of a neuron that reads nothing.
    void make_inputs_neurons(const Net& graph) {
        Net& net = expansion_.net;
        const std::size_t first = net.neurons.size();
        for (std::size_t node = 0; node < computed_nodes(net); ++node) {
            for (Term& term : form_of(net, node).terms) {
                if (term.source.kind == Signal::Kind::input)
                    term.source = neuron_signal(first + term.source.index);
            }
        }
        net.neurons.resize(first + net.inputs.size());
        for (std::size_t i = 0; i < net.inputs.size(); ++i)
            expansion_.neurons[computed_nodes(graph) + i] = {first + i};
    }

    std::size_t add(std::size_t neuron, Slope slope) {
        if (places_[neuron] != absent) return places_[neuron];
        plain_.neurons.push_back(neuron);
        plain_.slopes.push_back(slope);
        plain_.noisy_start.push_back(false);
        plain_.tolerances.push_back(infinity);
        return places_[neuron] = plain_.size() - 1;
    }

    void add_node(const ErrorSystem& system, std::size_t i) {
        const std::vector<std::size_t>& neurons = expansion_.neurons[system.neurons[i]];
        const bool is_curve = neurons.size() > 1;
        for (const std::size_t neuron : neurons) {
            const bool holds_noise = is_curve && neuron == neurons.back();
            const std::size_t place = add(neuron, holds_noise ? Slope::one
                                                  : is_curve  ? Slope::any
                                                              : system.slopes[i]);
            if (plain_.slopes[place] == Slope::zero && system.slopes[i] != Slope::zero)
                plain_.slopes[place] = Slope::any;
            plain_.tolerances[place] = std::min(plain_.tolerances[place], system.tolerances[i]);
            parts_[i].push_back(place);
        }
        if (system.noisy_start[i]) plain_.noisy_start[parts_[i].back()] = true;
    }

    Numbers gathered(const Numbers& noise) const {
        Numbers sums(plain_.size());
        for (std::size_t i = 0; i < noise.size(); ++i)
            sums[parts_[i].back()] += noise[i] * (1 + roundoff(0));
        return sums;
    }

    Expansion expansion_;
    FlatRows rows_{expansion_.net};
    ErrorSystem plain_;
    /// By neuron of the expansion: its place in the plain system.
    std::vector<std::size_t> places_;
    /// By place in the graph's system: where its errors are. Its noise goes to the last.
    std::vector<std::vector<std::size_t>> parts_;
    std::optional<Widths> widths_;
};

}  // namespace

Gain pipelined_gain(const ErrorSystem& system, Effort effort) {
    const auto pipelined = std::make_shared<const Pipelined>(system, effort);
    return {pipelined->method(),
            [pipelined](const Numbers& noise) { return pipelined->errors(noise); },
            [pipelined](const Numbers& weights) { return pipelined->influence(weights); }};
}

}  // namespace satlin::error_bounds
