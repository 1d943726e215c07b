#include "analysis/model/wiring.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "satlin/support/error.hpp"

namespace satlin::models {
namespace {

constexpr std::uint64_t max_steps = std::uint64_t{1} << 62;
/// A grid that satlin picks has at least this many fraction bits in the net's units.
constexpr Bits least_picked_bits = 6;

bool is_input(Signal signal) {
    return signal.kind == Signal::Kind::input;
}

bool can_hold(const Unit& unit, const Rational& value) {
    if (unit.kind == UnitKind::sum) return unit.clamped(value) == value;
    return curve_scaling(unit).to_user(Range{}).contains(value);
}

/// An initial value may lie outside its unit's limits. Such a unit gets a copy with no limits,
/// which holds the initial value and is read in its place.
Model with_held_starts(Model model) {
    std::map<std::size_t, std::size_t> copies;
    for (std::size_t i = 0, count = model.units.size(); i < count; ++i) {
        if (can_hold(model.units[i], model.units[i].init)) continue;
        const Unit unit = model.units[i];
        copies[i] = model
                        .add({.name = unit.name + "_held",
                              .form = current(i),
                              .init = unit.init,
                              .layer = unit.layer})
                        .index;
        model.units[i].init = unit.kind == UnitKind::sum ? unit.clamped(unit.init) : 0;
    }
    for (Unit& unit : model.units) {
        for (Term& term : unit.form.terms) {
            const auto copy = copies.find(term.source.index);
            if (copy != copies.end() && term.source == previous(copy->first))
                term.source = previous(copy->second);
        }
    }
    return model;
}

Model without_unread_units(Model model, std::vector<std::size_t>& origins) {
    std::map<std::size_t, std::uint32_t> places;
    for (std::vector<std::size_t> pending = model.outputs; !pending.empty();) {
        const std::size_t unit = pending.back();
        pending.pop_back();
        if (!places.emplace(unit, 0).second) continue;
        for (const Term& term : model.units[unit].form.terms) {
            if (!is_input(term.source) && !places.contains(term.source.index))
                pending.push_back(term.source.index);
        }
    }
    std::vector<Unit> kept;
    kept.reserve(places.size());
    for (auto& [unit, place] : places) {
        place = kept.size();
        origins.push_back(unit);
        kept.push_back(std::move(model.units[unit]));
    }
    model.units = std::move(kept);
    for (Unit& unit : model.units) {
        for (Term& term : unit.form.terms) {
            if (!is_input(term.source)) term.source.index = places[term.source.index];
        }
    }
    for (std::size_t& output : model.outputs) output = places[output];
    return model;
}

Curve curve_of(const Unit& unit, const Scaling& scaling) {
    if (unit.kind == UnitKind::exp) return {Function::exp};
    if (unit.kind != UnitKind::reciprocal) return {Function::sigmoid};
    return {Function::reciprocal,
            -floor(-std::clamp<Rational>(scaling.scale, 2, 1 << 30)).get_si()};
}

void add_row(std::vector<Layer>& layers, const std::string& name, Signal row, bool starts_layer) {
    if (starts_layer || layers.back().name != name) layers.push_back({name});
    layers.back().rows.push_back(row);
}

}  // namespace

Rational power_of_two_above(const Rational& value) {
    const Rational guess = scaled(1, bit_length(value.get_num()) - bit_length(value.get_den()));
    return guess < value ? scaled(guess, 1) : guess;
}

Wiring::Wiring(const Model& source, const ModelOptions& options)
    : model(without_unread_units(with_held_starts(source), origins)),
      steps(options.steps ? options.steps : source.steps),
      fixed_length(source.steps && (!options.steps || source.needs_all_steps)),
      declared_bits_(options.input_bits),
      lets_(model.units.size()),
      neurons_(model.units.size()) {
    if (steps == 0U) throw InputError("a model must take at least one step");
    if (steps > max_steps) throw LimitError("a sequence may have at most 2^62 steps, or no limit");
    if (source.needs_all_steps && steps != source.steps) {
        throw InputError(
            "the model depends on having all {} steps, as through a sum over time, an unrolled "
            "loop or an index from "
            "the start, so `ticks` cannot differ; export it with the length that you need, or with "
            "a dynamic one",
            source.steps.value_or(0));
    }
    horizon = has_memory() ? steps : 1;
    if (horizon) *horizon += model.delay;
    if (model.outputs.empty()) throw InputError("the model has no outputs");
    if (!steps && !model.instability.empty()) {
        throw UnmetError("{}, so no bound holds for ever; give a horizon with `ticks`",
                         model.instability);
    }
    if (!options.input_ranges.empty() && options.input_ranges.size() != model.inputs.size()) {
        throw InputError("{} ranges were given for the model's {} inputs",
                         options.input_ranges.size(), model.inputs.size());
    }
    place_inputs(
        options.input_ranges.empty()
            ? std::vector(model.inputs.size(), options.input_range.value_or(model.usual_range))
            : options.input_ranges);

    for (const std::size_t output : model.outputs) neurons_[output] = 0;
    for (const Unit& unit : model.units) {
        for (const auto& [read, weight] : unit.form.terms) {
            if (!is_input(read)) (read == current(read.index) ? lets_ : neurons_)[read.index] = 0;
        }
    }
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        if (neurons_[i] && model.units[i].kind == UnitKind::product)
            throw InputError("the product '{}' cannot be state or an output", model.units[i].name);
        if (lets_[i] || model.units[i].kind != UnitKind::sum) let_units_.push_back(i);
        if (!neurons_[i]) continue;
        neurons_[i] = neuron_units_.size();
        neuron_units_.push_back(i);
    }
    order_lets();
}

/// Sorts the lets by depth and then by layer, so that back ends find each layer in one piece.
/// Products are also grouped by the layers of their operands.
void Wiring::order_lets() {
    using Key = std::tuple<std::size_t, UnitKind, std::string, std::vector<std::size_t>>;
    std::map<Key, std::size_t> groups;
    std::vector<std::pair<std::size_t, std::size_t>> places(model.units.size());
    std::map<std::string, std::size_t> names;
    for (const std::size_t i : let_units_) {
        const Unit& unit = model.units[i];
        Key key{0, unit.kind, unit.layer, {}};
        auto& [depth, kind, layer, operands] = key;
        for (const auto& [read, weight] : unit.form.terms) {
            if (read == current(read.index)) depth = std::max(depth, places[read.index].first + 1);
            if (kind != UnitKind::product) continue;
            const std::string& name = is_input(read) ? "" : model.units[read.index].layer;
            operands.push_back(static_cast<std::size_t>(read.kind));
            operands.push_back(names.emplace(name, names.size()).first->second);
        }
        places[i] = {depth, groups.emplace(key, groups.size()).first->second};
    }
    std::ranges::stable_sort(let_units_, {}, [&](std::size_t unit) { return places[unit]; });
    for (std::size_t i = 0; i < let_units_.size(); ++i) {
        lets_[let_units_[i]] = i;
        starts_layer_.push_back(i == 0 || places[let_units_[i]] != places[let_units_[i - 1]]);
    }
}

void Wiring::place_inputs(std::vector<Range> user_ranges) {
    ranges = std::move(user_ranges);
    inputs.clear();
    input_bits.clear();
    for (const auto& [low, high] : ranges) {
        const Bits places = declared_bits_.value_or(
            least_picked_bits - 1 -
            lowest_bit(power_of_two_above(high > low ? Rational(high - low) : 1)));
        if (declared_bits_ && rounded_down(high, places) < low)
            throw InputError("the input range holds no multiple of 2^-{}", places);
        const Rational offset = rounded_down(low, places);
        const Rational scale =
            power_of_two_above(std::max<Rational>(high - offset, scaled(1, -places)));
        inputs.push_back({offset, scale});
        input_bits.push_back(
            std::max(places + lowest_bit(scale), declared_bits_ ? 0 : least_picked_bits));
        if (input_bits.back() > max_input_bits) {
            throw LimitError(
                "with {} fraction bits this input range takes {} bits, and the limit is {}", places,
                input_bits.back(), max_input_bits);
        }
    }
}

std::size_t Wiring::node_of(std::size_t unit) const {
    const std::optional<std::size_t>& let = lets_[unit];
    return let ? neuron_units_.size() + *let : neurons_[unit].value_or(0);
}

Origin::Place Wiring::place_of(std::size_t unit, const Scaling& scaling) const {
    const Unit& own = model.units[unit];
    return {lets_[unit], neurons_[unit], own.kind == UnitKind::sum ? scaling : curve_scaling(own)};
}

bool Wiring::has_products() const {
    return std::ranges::count(model.units, UnitKind::product, &Unit::kind) > 0;
}

bool Wiring::has_memory() const {
    return std::ranges::any_of(model.units, [](const Unit& unit) {
        return std::ranges::any_of(unit.form.terms, [](const Term& term) {
            return term.source == previous(term.source.index);
        });
    });
}

Net Wiring::wired(const std::vector<Scaling>& scalings,
                  const std::vector<Scaling>& of_inputs) const {
    std::set<std::string> taken;
    const auto fresh = [&](std::string name) {
        while (!taken.insert(name).second) name += '_';
        return name;
    };
    const auto scaling_of = [&](Signal read) {
        if (is_input(read)) return of_inputs[read.index];
        const Unit& unit = model.units[read.index];
        return unit.kind == UnitKind::sum ? scalings[read.index] : curve_scaling(unit);
    };
    const auto signal_for = [&](Signal read) {
        if (is_input(read)) return read;
        return read == current(read.index) ? let_signal(lets_[read.index].value_or(0))
                                           : neuron_signal(neurons_[read.index].value_or(0));
    };
    // Adds weight * the model's value, which is offset + scale * the net's.
    const auto add = [&](Form& sum, Signal read, const Rational& weight) {
        const Scaling own = scaling_of(read);
        if (own.offset != 0) sum.bias += weight * own.offset;
        sum.terms.push_back({signal_for(read), weight * own.scale});
    };
    const auto sum_of = [&](std::size_t index) {
        const Unit& unit = model.units[index];
        Form sum = unit.form.bias;
        sum.terms.reserve(unit.form.terms.size());
        for (const auto& [read, weight] : unit.form.terms) {
            if (is_input(read) || model.units[read.index].kind != UnitKind::product) {
                add(sum, read, weight);
                continue;
            }
            // The net multiplies its own values, so the offsets give linear terms.
            const Signal left = model.units[read.index].form.terms.front().source;
            const Signal right = model.units[read.index].form.terms.back().source;
            const Scaling first = scaling_of(left);
            const Scaling second = scaling_of(right);
            add(sum, left, weight * second.offset);
            sum.terms.push_back({signal_for(right), weight * first.offset * second.scale});
            sum.terms.push_back({signal_for(read), weight * first.scale * second.scale});
        }
        // tanh(s) = 2 sigmoid(2s) - 1.
        if (unit.kind == UnitKind::tanh) sum *= 2;
        if (unit.kind == UnitKind::sum && scalings[index] != Scaling{})
            sum = (std::move(sum) - scalings[index].offset) / scalings[index].scale;
        sum.normalise();
        return sum;
    };

    Net net{.neurons = std::vector<Neuron>(neuron_units_.size())};
    // Moving a Rational may throw, so a vector that grows copies all of its weights.
    net.lets.reserve(let_units_.size());
    for (std::size_t i = 0; i < model.inputs.size(); ++i) {
        const Range range{of_inputs[i].to_net(ranges[i].low), of_inputs[i].to_net(ranges[i].high)};
        net.inputs.push_back({fresh(model.inputs[i]), input_bits[i], range});
    }
    for (const std::size_t unit : model.outputs) {
        net.outputs.push_back(neurons_[unit].value_or(0));
        net.neurons[net.outputs.back()].name = fresh(model.units[unit].name);
    }
    for (std::size_t i = 0; i < neuron_units_.size(); ++i) {
        const std::size_t unit = neuron_units_[i];
        Neuron& neuron = net.neurons[i];
        if (neuron.name.empty()) neuron.name = fresh(model.units[unit].name);
        neuron.form = lets_[unit] ? signal_for(current(unit)) : sum_of(unit);
        neuron.init = scaling_of(previous(unit)).to_net(model.units[unit].init);
    }
    for (const std::size_t index : let_units_) {
        const Unit& unit = model.units[index];
        Let& let = net.lets.emplace_back(Let{fresh(unit.name + (neurons_[index] ? "_next" : ""))});
        let.operation = unit.kind == UnitKind::sum       ? Operation::clamp
                        : unit.kind == UnitKind::product ? Operation::product
                                                         : Operation::curve;
        if (let.operation == Operation::curve) let.curve = curve_of(unit, scalings[index]);
        let.form = let.has_operands() ? unit.form : sum_of(index);
        if (!let.has_operands()) continue;
        for (Term& term : let.form.terms) term.source = signal_for(term.source);
    }
    return net;
}

Net Wiring::net(const std::vector<Scaling>& scalings) const {
    Net made = wired(scalings, inputs);
    if (std::ranges::any_of(model.units, &std::string::empty, &Unit::layer)) return made;
    for (std::size_t i = 0; i < let_units_.size(); ++i)
        add_row(made.layers, model.units[let_units_[i]].layer, let_signal(i), starts_layer_[i]);
    for (std::size_t i = 0; i < neuron_units_.size(); ++i) {
        const std::size_t unit = neuron_units_[i];
        const bool is_first =
            i == 0 || lets_[unit].has_value() != lets_[neuron_units_[i - 1]].has_value();
        add_row(made.layers, model.units[unit].layer, neuron_signal(i), is_first);
    }
    return made;
}

ModelNet Wiring::model_net(const std::vector<Scaling>& scalings) const {
    ModelNet made{
        net(scalings),
        {.inputs = inputs,
         .delay = model.delay,
         .steps = steps,
         .fixed_length = fixed_length,
         .one_result = model.one_result,
         .first_row = model.first_row,
         .row_stride = model.row_stride,
         .has_declared_grid = declared_bits_.has_value(),
         .misreads_short_sequences =
             (fixed_length && model.delay > 0) ||
             (model.needs_all_steps && (model.one_result || model.first_rows_need_all_steps))}};
    for (const std::size_t i : neuron_units_)
        made.neurons.push_back(place_of(i, scalings[i]).scaling);
    for (const std::size_t neuron : made.net.outputs)
        made.ports.outputs.push_back(made.neurons[neuron]);
    made.is_filter = has_memory() && std::ranges::all_of(model.units, [](const Unit& unit) {
                         return unit.kind == UnitKind::sum && !unit.low && !unit.high;
                     });
    if (steps) made.budget.ticks = *steps + model.delay;
    Range& all = made.budget.input_range;
    if (!made.net.inputs.empty()) all = made.net.inputs.front().range;
    for (const Input& input : made.net.inputs)
        all = {std::min(all.low, input.range.low), std::max(all.high, input.range.high)};
    return made;
}

error_bounds::FloatGraph Wiring::float_graph() const {
    std::vector<Scaling> same(model.units.size());
    for (std::size_t i = 0; i < same.size(); ++i) {
        if (model.units[i].kind == UnitKind::reciprocal) same[i].scale = max_steps;
    }
    Net unscaled = wired(same, std::vector<Scaling>(inputs.size()));
    for (Input& input : unscaled.inputs) input.range = {};
    error_bounds::FloatGraph graph(unscaled, {});
    std::ranges::transform(ranges, graph.start.begin(), error_bounds::span_of);
    restore_limits(graph, same);
    return graph;
}

void Wiring::restore_limits(error_bounds::FloatGraph& graph,
                            const std::vector<Scaling>& scalings) const {
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        const Unit& unit = model.units[i];
        if (unit.kind != UnitKind::sum) continue;
        const error_bounds::Span limits{
            unit.low ? below(scalings[i].to_net(*unit.low)) : -infinity,
            unit.high ? above(scalings[i].to_net(*unit.high)) : infinity};
        const auto is_rounded = [&](const std::optional<Rational>& limit, double near) {
            return limit && (!std::isfinite(near) || scalings[i].to_net(*limit) != near);
        };
        const auto restore = [&](error_bounds::FloatGraph::Node& node) {
            node.limits = limits;
            node.has_rounded_limits =
                is_rounded(unit.low, limits.low) || is_rounded(unit.high, limits.high);
        };
        restore(graph.at(graph.slot_of(node_of(i))));
        if (const auto& neuron = neurons_[i]) restore(graph.at(graph.next_slot(*neuron)));
    }
}

}  // namespace satlin::models
