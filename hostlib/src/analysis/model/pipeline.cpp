#include "analysis/model/pipeline.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "satlin/net/builder.hpp"
#include "satlin/support/error.hpp"

namespace satlin::models {
namespace {

constexpr std::uint64_t max_depth = 256;

std::vector<std::size_t> live_units(const Model& model) {
    std::set<std::size_t> live;
    for (std::vector<std::size_t> pending = model.outputs; !pending.empty();) {
        const std::size_t unit = pending.back();
        pending.pop_back();
        if (!live.insert(unit).second) continue;
        for (const Term& term : model.units[unit].form.terms) {
            if (term.source.kind != Signal::Kind::input) pending.push_back(term.source.index);
        }
    }
    return {live.begin(), live.end()};
}

/// The least depth from which a signal can be read.
std::uint64_t ready_at(Signal source, const std::vector<std::uint64_t>& depths) {
    if (source.kind == Signal::Kind::input) return 0;
    return depths[source.index] + (source == current(source.index) ? 1 : 0);
}

std::vector<std::uint64_t> least_depths(const Model& model, const std::vector<std::size_t>& live) {
    std::vector<std::uint64_t> depths(model.units.size());
    for (bool changed = true; changed;) {
        changed = false;
        for (const std::size_t unit : live) {
            for (const Term& term : model.units[unit].form.terms) {
                if (ready_at(term.source, depths) <= depths[unit]) continue;
                depths[unit] = ready_at(term.source, depths);
                changed = true;
            }
            if (depths[unit] > max_depth) {
                throw LimitError("a model may have at most {} layers, and no feedback across them",
                                 max_depth);
            }
        }
    }
    return depths;
}

/// Wires up one net.
class Wiring {
public:
    Wiring(const Pipeline& pipeline, const std::vector<Scaling>& scalings, const Curve& curve)
        : pipeline_(pipeline), model_(pipeline.model), scalings_(scalings), curve_(curve) {}

    Net build() && {
        for (const std::string& name : model_.inputs) {
            const Signal input = builder_.input(fresh(name), pipeline_.input_bits);
            lines_[input] = {name, pipeline_.input.to_net(pipeline_.input_rest), {input}};
        }
        // Outputs claim their names first.
        std::map<std::size_t, std::string> names;
        for (const std::size_t unit : model_.outputs) names[unit] = fresh(model_.units[unit].name);
        for (const std::size_t unit : pipeline_.live) declare(unit, names);
        for (const std::size_t unit : pipeline_.live) {
            if (model_.units[unit].kind == UnitKind::tanh) declare_ramps(unit);
        }
        for (const std::size_t unit : pipeline_.live) connect(unit);
        for (const std::size_t unit : model_.outputs) {
            const std::uint64_t lag = pipeline_.delay - pipeline_.depths[unit];
            builder_.output(lag == 0 ? delayed(previous(unit), 0)
                                     : copy(names[unit], delayed(previous(unit), lag - 1),
                                            lines_[previous(unit)].rest));
        }
        return std::move(builder_).build();
    }

private:
    /// A signal, and copies of it that are each a tick later.
    struct Line {
        std::string name;
        Rational rest;
        std::vector<Signal> taps;
    };

    std::string fresh(std::string name) {
        while (!taken_.insert(name).second) name += '_';
        return name;
    }

    void declare(std::size_t unit, const std::map<std::size_t, std::string>& output_names) {
        const std::string& name = model_.units[unit].name;
        const bool is_port =
            output_names.contains(unit) && pipeline_.depths[unit] == pipeline_.delay;
        const Signal neuron = builder_.neuron(is_port ? output_names.at(unit) : fresh(name));
        const Rational rest = scalings_[unit].to_net(pipeline_.rests[unit]);
        builder_.init(neuron, rest);
        lines_[previous(unit)] = {name, rest, {neuron}};
    }

    /// The unit's own neuron becomes the first ramp, and their total takes its place.
    void declare_ramps(std::size_t unit) {
        Line& line = lines_.at(previous(unit));
        std::vector<Signal>& ramps = ramps_[unit] = line.taps;
        Form total;
        for (std::size_t k = 0; k < curve_.ramps.size(); ++k) {
            if (k > 0)
                ramps.push_back(builder_.neuron(fresh(fmt::format("{}_ramp{}", line.name, k))));
            builder_.init(ramps[k], line.rest);
            total.terms.push_back({ramps[k], curve_.ramps[k].height});
        }
        line.taps = {builder_.let(fresh(line.name + "_value"), std::move(total))};
    }

    void connect(std::size_t unit) {
        const Scaling& own = scalings_[unit];
        Form sum = user_sum(unit);
        if (model_.units[unit].kind != UnitKind::tanh) {
            builder_.update(delayed(previous(unit), 0),
                            sat((std::move(sum) - own.offset) / own.scale));
            return;
        }
        const Signal shared = builder_.let(fresh(model_.units[unit].name + "_sum"), std::move(sum));
        for (std::size_t k = 0; k < curve_.ramps.size(); ++k) {
            const Rational steepness = curve_.ramps[k].steepness;
            builder_.update(ramps_[unit][k], sat(steepness * shared + ratio(1, 2)));
        }
    }

    Signal copy(const std::string& name, const Form& source, const Rational& init) {
        const Signal neuron = builder_.neuron(name, sat(source));
        builder_.init(neuron, init);
        return neuron;
    }

    Signal delayed(Signal source, std::uint64_t lag) {
        Line& line = lines_.at(source);
        while (line.taps.size() <= lag) {
            const std::string name = fresh(fmt::format("{}_lag{}", line.name, line.taps.size()));
            line.taps.push_back(copy(name, line.taps.back(), line.rest));
        }
        return line.taps[lag];
    }

    /// Reads as 1 in the first `ticks` ticks, and then as 0.
    Form cold(std::uint64_t ticks) {
        while (cold_.size() <= ticks)
            cold_.emplace_back(copy(fresh(fmt::format("cold{}", cold_.size())), cold_.back(), 1));
        return cold_[ticks];
    }

    /// In the user's units.
    Form user_sum(std::size_t index) {
        const Unit& unit = model_.units[index];
        const std::uint64_t depth = pipeline_.depths[index];
        Form sum = unit.form.bias;
        // What initial values outside their units' limits add to the first step.
        Rational kick;
        for (const auto& [source, weight] : unit.form.terms) {
            const bool is_input = source.kind == Signal::Kind::input;
            const Scaling& scaling = is_input ? pipeline_.input : scalings_[source.index];
            const Signal tap = delayed(is_input ? source : previous(source.index),
                                       depth - ready_at(source, pipeline_.depths));
            sum.bias += weight * scaling.offset;
            sum.terms.push_back({tap, weight * scaling.scale});
            if (source == previous(source.index))
                kick += weight * (model_.units[source.index].init - pipeline_.rests[source.index]);
        }
        if (kick != 0) sum += kick * (cold(depth + 1) - cold(depth));
        const Rational at_rest = pipeline_.sum_at_rest(index);
        const Scaling& own = scalings_[index];
        const Rational value =
            unit.kind == UnitKind::tanh ? at_rest : own.to_user(saturate(own.to_net(at_rest)));
        if (depth > 0 && value != pipeline_.rests[index])
            sum += Rational(pipeline_.rests[index] - at_rest) * cold(depth);
        return sum;
    }

    const Pipeline& pipeline_;
    const Model& model_;
    const std::vector<Scaling>& scalings_;
    const Curve& curve_;
    NetBuilder builder_;
    std::set<std::string> taken_;
    /// By input, and by each unit's `previous`.
    std::map<Signal, Line> lines_;
    std::map<std::size_t, std::vector<Signal>> ramps_;
    std::vector<Form> cold_{Form()};
};

}  // namespace

Rational power_of_two_above(const Rational& value) {
    const Rational guess = scaled(1, bit_length(value.get_num()) - bit_length(value.get_den()));
    return guess < value ? scaled(guess, 1) : guess;
}

Pipeline::Pipeline(const Model& source, const ModelOptions& options)
    : model(source),
      range(options.input_range.value_or(source.usual_range)),
      input_rest(std::clamp<Rational>(0, range.low, range.high)),
      live(live_units(source)),
      depths(least_depths(source, live)),
      is_state(source.units.size()),
      rests(source.units.size()) {
    const Bits places = options.input_bits.value_or(default_model_input_bits);
    if (rounded_down(range.high, places) < range.low)
        throw InputError("the input range holds no multiple of 2^-{}", places);
    input.offset = rounded_down(range.low, places);
    input.scale =
        power_of_two_above(std::max<Rational>(range.high - input.offset, scaled(1, -places)));
    input_bits = places + lowest_bit(input.scale);
    if (input_bits > max_input_bits) {
        throw LimitError(
            "with {} fraction bits this input range takes {} bits, and the limit is {}", places,
            input_bits, max_input_bits);
    }

    for (const std::size_t unit : live) {
        delay = std::max(delay, depths[unit]);
        // Every curve is 0 at 0, so a tanh rests there.
        if (model.units[unit].kind != UnitKind::tanh)
            rests[unit] = model.units[unit].clamped(model.units[unit].init);
        for (const Term& term : model.units[unit].form.terms) {
            if (term.source == previous(term.source.index)) is_state[term.source.index] = true;
        }
    }
    // A later unit with no memory rests where its sum puts it, so nothing need hold it there.
    for (const std::size_t unit : live) {
        if (!is_state[unit] && model.units[unit].kind != UnitKind::tanh)
            rests[unit] = model.units[unit].clamped(sum_at_rest(unit));
    }
}

Rational Pipeline::sum_at_rest(std::size_t unit) const {
    Rational sum = model.units[unit].form.bias;
    for (const auto& [source, weight] : model.units[unit].form.terms)
        sum += weight * (source.kind == Signal::Kind::input ? input_rest : rests[source.index]);
    return sum;
}

Net Pipeline::net(const std::vector<Scaling>& scalings, const Curve& curve) const {
    return Wiring(*this, scalings, curve).build();
}

Model with_plain_outputs(Model model) {
    for (std::size_t& output : model.outputs) {
        if (model.units[output].kind != UnitKind::tanh) continue;
        Unit shown{model.units[output].name, current(output)};
        model.units[output].name += "_tanh";
        output = model.units.size();
        model.units.push_back(std::move(shown));
    }
    return model;
}

}  // namespace satlin::models
