#include "analysis/error/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/error/widths.hpp"
#include "ir/expand.hpp"
#include "ir/input_grid.hpp"
#include "ir/nodes.hpp"

namespace satlin::error_bounds {
namespace {

/// By node: the roots and all that they read, over any number of ticks.
std::vector<bool> upstream(const Net& net, std::vector<std::size_t> pending) {
    std::vector<bool> reached(net.slots());
    while (!pending.empty()) {
        const std::size_t node = pending.back();
        pending.pop_back();
        if (reached[node]) continue;
        reached[node] = true;
        if (node >= computed_nodes(net)) continue;
        for (const Term& term : form_of(net, node).terms)
            pending.push_back(node_of(net, term.source));
    }
    return reached;
}

/// A sum's distance from its neuron's initial value obeys the same equations as an error, with the
/// inputs and the drift as noise. So the methods for errors bound it too.
void narrow_by_contraction(Survey& survey, const std::vector<std::size_t>& neurons,
                           std::vector<Span> values) {
    const Net& net = survey.net();
    for (const std::size_t i : neurons)
        values[net.slot(neuron_signal(i))] = span_of({net.neurons[i].init, net.neurons[i].init});
    ErrorSystem system{survey.rows, survey.ticks, neurons};
    for (const std::size_t i : neurons) {
        const Row& row = survey.rows[i];
        double drift = row.bias - net.neurons[i].init.get_d();
        double spread = 0;
        double mass = std::abs(row.bias) + 1;
        for (const auto& [slot, weight] : row.entries) {
            drift += weight * values[slot].centre();
            spread += std::abs(weight) * values[slot].radius();
            mass += std::abs(weight);
        }
        system.noise.push_back(std::abs(drift) + spread + 2 * mass * roundoff(row.entries.size()));
    }
    system.slopes.assign(neurons.size(), Slope::any);
    system.noisy_start.assign(neurons.size(), false);
    system.tolerances.assign(neurons.size(), std::ranges::max(system.noise));
    const Numbers distances = Widths(system, Effort::quick).errors(system.noise);
    for (std::size_t place = 0; place < neurons.size(); ++place) {
        const double start = net.neurons[neurons[place]].init.get_d();
        const double distance = distances[place] * (1 + roundoff(0)) + start * roundoff(0);
        Span& sum = survey.sums[neurons[place]];
        sum = common(sum, {start - distance, start + distance});
    }
}

void narrow_neurons(Survey& survey, Contraction contraction) {
    const Net& net = survey.net();
    std::vector<Span> values;
    for (const Input& input : net.inputs)
        values.push_back(span_of(input_range_of(input, survey.input_range)));
    std::vector<std::size_t> analog;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        if (survey.matters[i] && !survey.values[i].is_boolean()) analog.push_back(i);
        values.push_back(span_of(survey.values[i].range));
    }
    if (contraction == Contraction::sought && !analog.empty())
        narrow_by_contraction(survey, analog, values);
    narrow_sums(survey.rows, std::move(analog), survey.ticks, values, survey.sums);
}

/// With a new input in place of each curve, and 0 in place of each let that does not matter.
Net with_free_curves(const Survey& survey) {
    Net net = survey.net();
    net.outputs.clear();
    for (Input& input : net.inputs) input.range = input_range_of(input, survey.input_range);
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        Let& let = net.lets[i];
        if (!survey.matters[net.neurons.size() + i]) let = {let.name};
        if (let.operation != Operation::curve) continue;
        let = {let.name, signal_of(net, net.slots())};
        net.inputs.push_back({let.name, max_input_bits});
    }
    return net;
}

/// The methods for neurons work on the graph's expansion, where each clamp has its own horizon.
void narrow_clamps(Survey& survey, Contraction contraction) {
    const Expansion plain = expand(with_free_curves(survey));
    const FlatRows rows(plain.net);
    const bool is_endless = !survey.ticks || *survey.ticks > std::uint64_t{1} << 54;
    std::map<Horizon, std::vector<Span>> by_horizon;
    for (std::size_t node = 0; node < survey.sums.size(); ++node) {
        if (!survey.matters[node] || operation_of(survey.net(), node) != Operation::clamp) continue;
        Horizon ticks;
        if (!is_endless) ticks = *survey.ticks * plain.ticks_per_step + plain.times[node];
        if (!by_horizon.contains(ticks))
            by_horizon[ticks] = Survey(rows, {.ticks = ticks}, contraction).sums;
        survey.sums[node] = common(survey.sums[node], by_horizon[ticks][plain.neurons[node][0]]);
    }
}

}  // namespace

Survey::Survey(const FlatRows& flat_rows, const Budget& budget, Contraction contraction)
    : rows(flat_rows),
      ticks(budget.ticks),
      input_range(budget.input_range),
      is_filter(budget.faithful_outputs),
      values(node_values(net(), input_range, ticks)),
      watched(net().outputs) {
    if (watched.empty()) {
        watched.resize(net().neurons.size());
        std::iota(watched.begin(), watched.end(), 0);
    }
    std::vector<std::size_t> roots = watched;
    if (const auto halt = net().halt) roots.push_back(*halt);
    for (std::size_t node = 0; node < values.size(); ++node) {
        if (operation_of(net(), node) == Operation::quotient) roots.push_back(node);
        sums.push_back(span_of(values[node].sum));
    }
    matters = upstream(net(), roots);
    bool has_activations = false;
    for (std::size_t i = 0; i < net().lets.size(); ++i) {
        if (!matters[net().neurons.size() + i]) continue;
        has_operands |= net().lets[i].has_operands();
        has_activations |= net().lets[i].is_activation();
    }
    if (has_operands) return;
    (has_activations ? narrow_clamps : narrow_neurons)(*this, contraction);
}

double Survey::halt_gap() const {
    const auto halt = net().halt;
    if (!halt) return infinity;
    return 1 - std::max(sums[*halt].high, above(net().neurons[*halt].init));
}

bool Survey::may_be_zero(Signal signal) const {
    return signal.kind == Signal::Kind::input || values[node_of(net(), signal)].may_be_zero;
}

Net with_fine_inputs(Net net, const Range& input_range) {
    for (Input& input : net.inputs) {
        const Range range = input_range_of(input, input_range);
        input.fraction_bits = max_input_bits;
        input.range = {rounded_down(range.low, max_input_bits),
                       -rounded_down(-range.high, max_input_bits)};
    }
    return net;
}

}  // namespace satlin::error_bounds
