#include "satlin/model/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/error/rounding.hpp"
#include "analysis/error/twins.hpp"
#include "analysis/model/ranges.hpp"
#include "ir/nodes.hpp"
#include "run/model/calibration_data.hpp"
#include "satlin/engine/host.hpp"

namespace satlin::models {
namespace {

using error_bounds::nearest;
using error_bounds::Span;

constexpr Bits least_calibrated_bits = 4;
/// Past this, doubles are no reference.
constexpr Bits most_calibrated_bits = 48;
/// With this many fraction bits a value has 16, which is what small processors and DSP blocks
/// multiply. Up to here, weights have 16 bits too.
constexpr Bits narrow_bits = 15;
/// Other data may have larger errors, so the fitted data gets only this share of the error, unless
/// that would take more than 16 bits.
constexpr double fitted_share = 0.5;
/// A sum's range gets this share of its width more on each side.
constexpr double usual_margin = 0.125;
/// A watcher rises over the last 1/256 of its unit's range. Truncated, it rises only at the end.
constexpr int watcher_gain = 256;
constexpr std::uint64_t longest_search = 256;

/// The sum's range passes all of its unit's limits, so that they stay clamps whatever the data did.
/// A range that is proved, and costs at most a bit, is taken instead: it needs no watchers.
Scaling tested_scaling(const Unit& unit, const Span& seen, const Span& proved, double margin) {
    const bool is_proved = std::isfinite(proved.high - proved.low);
    if (unit.kind == UnitKind::reciprocal) return {0, is_proved ? proved.high : 4 * seen.high};
    if (unit.kind != UnitKind::sum) return {};
    const double room = seen.high > seen.low ? (seen.high - seen.low) * margin : 1;
    const Span likely = common({seen.low - room, seen.high + room}, joined(seen, proved));
    const auto scaling_of = [&](const Span& span) {
        Range sum{span.low, span.high};
        if (unit.low && proved.low < *unit.low)
            sum.low = std::min<Rational>(sum.low, *unit.low - room);
        if (unit.high && proved.high > *unit.high)
            sum.high = std::max<Rational>(sum.high, *unit.high + room);
        return scaling_for(unit, sum, Scales::powers_of_two, false);
    };
    Scaling tested = scaling_of(likely);
    if (is_proved && scaling_of(proved).scale <= 2 * tested.scale) return scaling_of(proved);
    return tested;
}

/// Adds a watcher for each clamp that the model lacks and a sum may reach, and an output that
/// remembers if any rose.
Model with_watchers(Model model, const std::vector<Scaling>& scalings,
                    const std::vector<Span>& proved) {
    // A layer is watched whole or not at all, which keeps its rows alike.
    std::map<std::pair<std::string, bool>, bool> is_watched;
    const auto lacks = [&](std::size_t i, bool high) {
        const Unit& unit = model.units[i];
        return unit.kind == UnitKind::sum &&
               (high ? unit.high : unit.low) != scalings[i].to_user(high ? 1 : 0);
    };
    const auto may_pass = [&](std::size_t i, bool high) {
        const double end = scalings[i].to_user(high ? 1 : 0).get_d();
        return high ? proved[i].high > end : proved[i].low < end;
    };
    // A sum that is proved to stop at its clamp may well come to rest there.
    const auto is_safe = [&](std::size_t i, bool high) {
        const double end = scalings[i].to_user(high ? 1 : 0).get_d();
        return (high ? end - proved[i].high : proved[i].low - end) >
               scalings[i].scale / watcher_gain;
    };
    Form raised;
    for (const bool high : {false, true}) {
        for (std::size_t i = 0; i < scalings.size(); ++i)
            is_watched[{model.units[i].layer, high}] |= lacks(i, high) && may_pass(i, high);
        for (std::size_t i = 0; i < scalings.size(); ++i) {
            const Unit& unit = model.units[i];
            if (!lacks(i, high) || !is_watched[{unit.layer, high}]) continue;
            if (!may_pass(i, high) && !is_safe(i, high)) continue;
            const Form value = (Form(current(i)) - scalings[i].offset) / scalings[i].scale;
            const char* const side = high ? "high" : "low";
            raised += model.add({.name = fmt::format("{}_{}", unit.name, side),
                                 .form = Rational(watcher_gain) * (high ? value - 1 : -value) + 1,
                                 .low = 0,
                                 .high = 1,
                                 .layer = fmt::format("{}.{}", unit.layer, side)});
        }
    }
    raised += previous(model.units.size());
    model.outputs.push_back(
        model.add({.name = "saturated", .form = raised, .low = 0, .high = 1, .layer = "saturated"})
            .index);
    return model;
}

/// Puts the weights on a grid of `places`, or on a coarser one if that is what keeps them within
/// `width` bits, sign included. The bias keeps the sum as it is at the sources' means.
void shorten_weights(Form& form, Bits places, Bits width,
                     const std::function<double(Signal)>& mean) {
    Bits own = places;
    for (const Term& term : form.terms) {
        own = std::min(own, width - 1 - lowest_bit(power_of_two_above(abs(term.weight))));
        if (bit_length(scaled(nearest(term.weight, own), own).get_num()) >= width) --own;
    }
    double moved = 0;
    for (Term& term : form.terms) {
        const Rational weight = std::exchange(term.weight, nearest(term.weight, own));
        moved += Rational(weight - term.weight).get_d() * mean(term.source);
    }
    form.bias = nearest(form.bias + moved, places + 4);
    form.normalise();
}

/// One choice of scalings, and the plans of any width for it.
class Candidates {
public:
    Candidates(const Wiring& plain, const ModelOptions& options, const CalibrationData& data,
               const std::vector<Span>& proved, double margin) {
        std::vector<Scaling> scalings;
        for (std::size_t i = 0; i < proved.size(); ++i)
            scalings.push_back(
                tested_scaling(plain.model.units[i], data.sums[i], proved[i], margin));
        Wiring watched(with_watchers(plain.model, scalings, proved), options);
        watched.place_inputs(plain.ranges);
        scalings.resize(watched.model.units.size());
        base_.made = watched.model_net(scalings);
        base_.made.ports.fits_doubles = true;
        base_.rows = data.rows;
        const Net& net = base_.made.net;
        auto reference = std::make_shared<error_bounds::FloatGraph>(net, Range{});
        watched.restore_limits(*reference, scalings);
        base_.reference = reference;

        is_value_.assign(computed_nodes(net), true);
        means_.assign(net.slots(), 0);
        for (std::size_t i = 0; i < net.inputs.size(); ++i)
            means_[computed_nodes(net) + i] = plain.inputs[i].to_net(data.means[i]).get_d();
        const std::size_t inputs = net.inputs.size();
        const std::size_t neurons = plain.neurons();
        for (std::size_t i = 0; i < scalings.size(); ++i) {
            is_value_[watched.node_of(i)] = i < proved.size();
            if (i >= proved.size()) continue;
            const std::size_t node = plain.node_of(i);
            const double mean =
                data.means[node < neurons ? data.means.size() - neurons + node : inputs + node];
            const bool is_scaled = plain.model.units[i].kind == UnitKind::sum;
            means_[watched.node_of(i)] = is_scaled ? scalings[i].to_net(mean).get_d() : mean;
        }
        for (std::size_t node = 0; node < computed_nodes(net); ++node) {
            // The mean of a product in the net's units is near that of its operands' means.
            if (operation_of(net, node) == Operation::product) {
                const Let& let = net.lets[node - net.neurons.size()];
                means_[node] = means_[satlin::node_of(net, let.left())] *
                               means_[satlin::node_of(net, let.right())];
            } else if (node < net.neurons.size()) {
                means_[node] = means_[kept_node(net, node).value_or(node)];
            }
        }
    }

    /// Rounds every value to nearest, but for the watchers and their flag, which are cut to one
    /// bit.
    Calibration at(Bits bits) const {
        Calibration tried = base_;
        if (!tried.made.ports.has_declared_grid) {
            for (Input& input : tried.made.net.inputs)
                input.fraction_bits = std::max(bits, input.fraction_bits);
        }
        Net net = tried.made.net;
        const auto mean = [&](Signal signal) { return means_[satlin::node_of(net, signal)]; };
        for (std::size_t node = 0; node < is_value_.size(); ++node) {
            if (operation_of(net, node) == Operation::product) continue;
            shorten_weights(form_of(net, node), bits + 1,
                            bits <= narrow_bits ? narrow_bits + 1 : max_value_bits, mean);
        }
        for (Neuron& neuron : net.neurons) neuron.init = nearest(neuron.init, bits);
        Plan& plan = tried.plan =
            truncating_plan(std::move(net), bits, tried.made.budget.input_range);
        plan.ticks = tried.made.budget.ticks;
        for (std::size_t node = 0; node < is_value_.size(); ++node) {
            const Bits own = is_value_[node] ? bits : 0;
            const char* const reason = is_value_[node] ? "tested on the data" : "flags saturation";
            if (node < plan.neurons.size()) {
                plan.neurons[node] = {.fraction_bits = own, .reason = reason};
            } else {
                plan.lets[node - plan.neurons.size()] = {own, LowBits::truncated, false, reason};
            }
        }
        error_bounds::round_to_nearest(plan, is_value_);
        for (auto& [let, own] : plan.lets) {
            if (!is_value_[plan.neurons.size() + let]) own.low_bits = LowBits::truncated;
        }
        return tried;
    }

private:
    Calibration base_;
    /// By node.
    std::vector<bool> is_value_;
    std::vector<double> means_;
};

/// Nothing if the net saturates. Each bit about halves the error, so few widths need to be tried.
std::optional<Calibration> narrowest(const Candidates& candidates, const CalibrationData& data,
                                     double allowed, Bits least) {
    std::optional<Calibration> best;
    Bits enough = most_calibrated_bits + 1;
    for (Bits bits = std::max(least, narrow_bits); least < enough;) {
        Calibration tried = candidates.at(bits);
        const CalibrationData::Measured found = data.measure(tried, CalibrationData::Part::fitted);
        tried.error = found.error;
        const bool is_last = bits == narrow_bits || bits == most_calibrated_bits;
        if (!found.saturates && found.error <= allowed * (is_last ? 1 : fitted_share)) {
            best = std::move(tried);
            enough = bits;
        } else if (found.saturates && bits >= narrow_bits && !best) {
            return std::nullopt;
        } else {
            least = bits + 1;
        }
        const double more = std::ceil(std::log2(found.error / (allowed * fitted_share)));
        bits += std::lround(std::fmax(-16, std::fmin(more, 16)));
        if (bits >= enough && best) break;
        bits = std::max(least, std::min(bits, enough - 1));
    }
    if (best) return best;
    throw UnmetError("no width of up to {} fraction bits keeps within {:.3g} on the data",
                     most_calibrated_bits, allowed);
}

}  // namespace
}  // namespace satlin::models

namespace satlin {

// Each look at the held-out data may fail, and so spends half of the doubt that is left.
Calibration calibrate(const Model& source, SignalReader& reader, const ModelOptions& options) {
    using namespace models;
    Wiring wiring(source, options);
    const CalibrationData data(reader, wiring,
                               options.input_range || !options.input_ranges.empty());
    std::optional<std::uint64_t> steps = wiring.has_memory() ? wiring.steps : 1;
    if (steps) *steps += source.delay;
    const std::vector<Span> proved = interval_sums(wiring, steps);
    const double allowed = below(options.error);
    Bits least = least_calibrated_bits;
    double doubt = 1 - held_out_confidence;
    for (double margin = usual_margin; margin < 0x1p20;) {
        std::optional<Calibration> found =
            narrowest({wiring, options, data, proved, margin}, data, allowed, least);
        const auto held = found ? data.measure(*found, CalibrationData::Part::held_out)
                                : CalibrationData::Measured{{}, true};
        if (found) doubt /= 2;
        if (!found || held.saturates) {
            margin *= 4;
        } else if (held.error > allowed) {
            least = found->plan.neurons[found->plan.net.outputs.front()].fraction_bits + 1;
        } else {
            found->held_out = static_cast<const HeldOut&>(held);
            if (held.sequences > 0)
                found->held_out.coverage = std::pow(doubt, 1 / static_cast<double>(held.sequences));
            found->error = std::max(found->error, held.error);
            return std::move(*found);
        }
    }
    throw UnmetError("the model's sums outgrow every range that was tried on the data");
}

FoundError search_for_error(const Calibration& calibration) {
    const Plan& plan = calibration.plan;
    const ModelPorts& ports = calibration.made.ports;
    const error_bounds::FloatGraph& model = *calibration.reference;
    std::vector<std::size_t> targets(plan.net.outputs.size() - 1);
    std::iota(targets.begin(), targets.end(), 0);
    const bool is_whole = ports.fixed_length && ports.one_result;
    const std::size_t length = std::min(plan.ticks.value_or(models::longest_search),
                                        is_whole ? for_ever : models::longest_search);
    HostEngine engine(plan);
    FoundError worst;
    for (const InputSequence& signal :
         error_bounds::bad_inputs({model, lower(plan)}, plan, targets, length, {})) {
        engine.reset();
        std::vector<double> values = model.initial_values();
        for (const std::vector<Rational>& row : signal) {
            std::ranges::transform(row, values.begin(), &Rational::get_d);
            model.evaluate(values);
            model.advance(values, values);
            engine.set_inputs(row);
            engine.run(1);
            if (engine.ticks() <= ports.delay || (is_whole && &row != &signal.back())) continue;
            for (const std::size_t i : targets) {
                const std::size_t neuron = plan.net.outputs[i];
                const double error =
                    std::abs(engine.value(neuron).get_d() - values[model.inputs + neuron]) *
                    ports.outputs[i].scale.get_d();
                if (error > worst.error)
                    worst = {error, engine.value(plan.net.outputs.back()) != 0};
            }
        }
    }
    return worst;
}

}  // namespace satlin
