#include "satlin/model/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/error/rounding.hpp"
#include "analysis/model/pipeline.hpp"
#include "analysis/model/ramps.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/run/signal.hpp"

namespace satlin::models {
namespace {

constexpr Bits least_calibrated_bits = 4;
/// Past this, doubles are no reference.
constexpr Bits most_calibrated_bits = 48;
/// Neurons and weights of up to this many bits are what small processors and DSP blocks multiply.
constexpr Bits narrow_bits = 16;
/// A watcher rises over the last 1/256 of its neuron's range. Truncated, it rises only at the end.
constexpr int watcher_gain = 256;

/// Rows of samples, in the net's units.
using Sequence = std::vector<State>;

/// Keeps what it is fed, so that data is admitted by just the rules of a run.
class Recorder final : public Engine {
public:
    void reset() override { sequences.emplace_back(); }
    void set_inputs(std::span<const Rational> inputs) override {
        sequences.back().emplace_back(inputs.begin(), inputs.end());
    }
    Status run(std::uint64_t /*count*/) override { return status(); }
    Status status() const override { return Status::running; }
    std::uint64_t ticks() const override { return sequences.back().size(); }
    State state() const override { return {}; }

    std::vector<Sequence> sequences{Sequence()};
};

std::vector<Sequence> recorded(const Pipeline& pipeline, const ModelOptions& options,
                               SignalReader& data) {
    Net net;
    for (const std::string& name : pipeline.model.inputs)
        net.inputs.push_back({name, pipeline.input_bits});
    ModelPorts ports = ports_for(pipeline, options);
    ports.delay = 0;
    Recorder recorder;
    std::ostream nowhere(nullptr);
    run_signal(recorder, net, data, nowhere,
               {pipeline.net_range(), ports.steps.value_or(for_ever), {}, ports});
    if (recorder.ticks() == 0)
        throw InputError("{}: there are no rows to calibrate on", data.position().file);
    return std::move(recorder.sequences);
}

/// What the model does on the data, in doubles.
struct Observed {
    /// By unit. Each holds the unit's value at rest too.
    std::vector<error_bounds::Span> sums;
    /// Those of every step that counts, one after another.
    std::vector<double> outputs;
};

/// A unit in doubles.
struct QuickUnit {
    error_bounds::Row row;
    double init;
    double low;
    double high;
    bool is_tanh;

    QuickUnit(const Net& slots, const Unit& unit)
        : row(slots, unit.form),
          init(unit.init.get_d()),
          low(unit.low ? unit.low->get_d() : -infinity),
          high(unit.high ? unit.high->get_d() : infinity),
          is_tanh(unit.kind == UnitKind::tanh) {}

    double sum(const std::vector<double>& values) const {
        double total = row.bias;
        for (const auto& [slot, weight] : row.entries) total += weight * values[slot];
        if (!(std::abs(total) < 0x1p400))
            throw UnmetError("the model's values grow past 2^400 on the data");
        return total;
    }

    double value(double sum, const Curve* curve) const {
        if (!is_tanh) return std::clamp(sum, low, high);
        return curve != nullptr ? curve->at(sum) : std::tanh(sum);
    }
};

/// With `curve` in place of tanh, unless it is null.
Observed observe(const Pipeline& pipeline, std::span<const Sequence> sequences,
                 const Curve* curve) {
    const Model& model = pipeline.model;
    const Net slots = slots_of(model);
    std::vector<QuickUnit> units;
    Observed seen;
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        units.emplace_back(slots, model.units[i]);
        seen.sums.push_back({pipeline.rests[i].get_d(), pipeline.rests[i].get_d()});
    }
    const double offset = pipeline.input.offset.get_d();
    const double scale = pipeline.input.scale.get_d();
    std::vector<double> values(slots.slots() + model.units.size());
    const auto at = [&](Signal signal) -> double& { return values[slots.slot(signal)]; };
    for (const Sequence& sequence : sequences) {
        for (const std::size_t i : pipeline.live) at(current(i)) = units[i].init;
        for (const State& row : sequence) {
            for (std::size_t i = 0; i < row.size(); ++i)
                at(model_input(i)) = offset + scale * row[i].get_d();
            for (const std::size_t i : pipeline.live) at(previous(i)) = at(current(i));
            for (const std::size_t i : pipeline.live) {
                const double sum = units[i].sum(values);
                seen.sums[i] = {std::min(seen.sums[i].low, sum), std::max(seen.sums[i].high, sum)};
                at(current(i)) = units[i].value(sum, curve);
            }
            if (model.one_result && &row != &sequence.back()) continue;
            for (const std::size_t i : model.outputs) seen.outputs.push_back(at(current(i)));
        }
    }
    return seen;
}

/// The coarsest curve that takes at most half of the error on the data, or else the finest.
Curve tested_curve(const Pipeline& pipeline, const Rational& allowed,
                   std::span<const Sequence> sequences, const std::vector<double>& expected) {
    const auto error_of = [&](const Curve& curve, std::size_t count) {
        const std::vector<double> outputs =
            observe(pipeline, sequences.first(count), &curve).outputs;
        double error = 0;
        for (std::size_t i = 0; i < outputs.size(); ++i)
            error = std::max(error, std::abs(outputs[i] - expected[i]));
        return error;
    };
    const std::vector<Curve> curves = curves_for(tanh_units(pipeline));
    for (const Curve& curve : curves) {
        // Most curves already fail on a small part of the data.
        if (2 * error_of(curve, sequences.size() / 16) <= allowed &&
            2 * error_of(curve, sequences.size()) <= allowed)
            return curve;
    }
    const double error = error_of(curves.back(), sequences.size());
    if (error < allowed) return curves.back();
    throw UnmetError(
        "with {} ramps for each Tanh or Sigmoid, the most for this model, the error on the data is "
        "{:.3g}",
        curves.back().ramps.size(), error);
}

/// Each range passes all of its unit's limits, so that they stay clamps whatever the data did.
Sums with_margin(const Model& model, const Observed& seen) {
    Sums sums;
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        const auto [low, high] = seen.sums[i];
        const Unit& unit = model.units[i];
        const Rational margin = high > low ? (high - low) / 8 : 1;
        Range& sum = sums.emplace_back(Range{Rational(low) - margin, Rational(high) + margin});
        if (unit.low) sum.low = std::min<Rational>(sum.low, *unit.low - margin);
        if (unit.high) sum.high = std::max<Rational>(sum.high, *unit.high + margin);
    }
    return sums;
}

/// Adds a watcher for each clamp that the model lacks, and an output that remembers if any rose.
/// They are units like the others, so the pipeline keeps them in step with the outputs.
Model with_watchers(const Pipeline& pipeline, const std::vector<Scaling>& scalings) {
    Model model = pipeline.model;
    const auto add = [&](const std::string& name, Form form) {
        form.normalise();
        model.units.push_back({name, std::move(form), Rational(0), Rational(1)});
        return current(model.units.size() - 1);
    };
    std::map<std::uint64_t, Form> by_depth;
    for (const std::size_t i : pipeline.live) {
        const Unit& unit = pipeline.model.units[i];
        if (unit.kind == UnitKind::tanh) continue;
        const Form value = (Form(current(i)) - scalings[i].offset) / scalings[i].scale;
        Form& raised = by_depth[pipeline.depths[i]];
        if (unit.low != scalings[i].to_user(0))
            raised += add(unit.name + "_low", Form(1) - Rational(watcher_gain) * value);
        if (unit.high != scalings[i].to_user(1))
            raised += add(unit.name + "_high", Rational(watcher_gain) * (value - 1) + 1);
    }
    // With a flag for each layer, no watcher needs a delayed copy.
    Form flag;
    for (const auto& [depth, raised] : by_depth)
        flag = add(fmt::format("saturated{}", depth), flag + raised + previous(model.units.size()));
    model.units.back().name = "saturated";
    model.outputs.push_back(model.units.size() - 1);
    return model;
}

/// The fraction bits of the neurons, and the most bits in a weight.
struct Precision {
    Bits bits;
    Bits weight_width;
};

/// In order of preference. Those that fit `narrow_bits` come first.
std::vector<Precision> precisions() {
    std::vector<Precision> list;
    for (Bits bits = least_calibrated_bits; bits < narrow_bits; ++bits)
        list.push_back({bits, narrow_bits});
    for (Bits bits = least_calibrated_bits; bits <= most_calibrated_bits; ++bits)
        list.push_back({bits, max_value_bits});
    return list;
}

/// Rounds every neuron to nearest, but for those in `watchers`, which are cut to one bit.
Plan rounded_plan(const ModelNet& made, const Rational& input_rest,
                  const std::vector<bool>& watchers, const Precision& precision) {
    const Bits bits = precision.bits;
    Net net = made.net;
    const Rational half_place = scaled(1, -bits - 1);
    error_bounds::shorten_weights(net, bits + 1, precision.weight_width, input_rest);
    std::vector<Bits> widths(watchers.size());
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = watchers[i] ? 0 : bits;
    const std::vector<Bits> places = error_bounds::places_of_sums(net, widths);
    for (std::size_t i = 0; i < widths.size(); ++i) {
        Neuron& neuron = net.neurons[i];
        neuron.init = error_bounds::nearest(neuron.init, widths[i]);
        if (!watchers[i] && places[i] > bits) neuron.form.bias += half_place;
    }
    Plan plan = truncating_plan(std::move(net), bits, made.budget.input_range);
    plan.ticks = made.budget.ticks;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        plan.neurons[i].fraction_bits = widths[i];
        plan.neurons[i].reason = watchers[i] ? "flags saturation" : "tested on the data";
    }
    return plan;
}

/// Infinite if the net flags a saturation, or as soon as the error passes `allowed`.
double error_on_data(const Calibration& tried, const std::vector<Sequence>& sequences,
                     const std::vector<double>& expected, double allowed) {
    const ModelPorts& ports = tried.made.ports;
    const std::vector<std::size_t>& outputs = tried.plan.net.outputs;
    const std::size_t count = outputs.size() - 1;
    HostEngine engine(tried.plan);
    double largest = 0;
    auto wanted = expected.begin();
    for (const Sequence& sequence : sequences) {
        engine.reset();
        const std::size_t ticks = sequence.size() + ports.delay;
        for (std::size_t tick = 0; tick < ticks; ++tick) {
            if (tick < sequence.size()) engine.set_inputs(sequence[tick]);
            engine.run(1);
            if (tick < (ports.one_result ? ticks - 1 : ports.delay)) continue;
            for (std::size_t i = 0; i < count; ++i) {
                const double value = ports.outputs[i].to_user(engine.value(outputs[i])).get_d();
                largest = std::max(largest, std::abs(value - *wanted++));
            }
            if (largest > allowed) return HUGE_VAL;
        }
        if (engine.value(outputs.back()) != 0) return HUGE_VAL;
    }
    return largest;
}

}  // namespace
}  // namespace satlin::models

namespace satlin {

Calibration calibrate(const Model& source, SignalReader& data, const ModelOptions& options) {
    models::require_translatable(source, options);
    const Model model = models::with_plain_outputs(source);
    const models::Pipeline plain(model, options);
    const std::vector<models::Sequence> sequences = models::recorded(plain, options, data);
    models::Observed seen = models::observe(plain, sequences, nullptr);
    const std::vector<double> expected = std::move(seen.outputs);
    models::Curve curve;
    if (tanh_units(plain) > 0) {
        curve = models::tested_curve(plain, options.error, sequences, expected);
        seen = models::observe(plain, sequences, &curve);
    }
    std::vector<Scaling> scalings = scalings_for(plain, models::with_margin(model, seen));
    const Model watched = models::with_watchers(plain, scalings);
    scalings.resize(watched.units.size());
    const models::Pipeline pipeline(watched, options);

    Calibration result{.made = model_net(pipeline, scalings, curve, options)};
    for (const models::Sequence& sequence : sequences) result.rows += sequence.size();
    std::vector<bool> watchers(result.made.net.neurons.size());
    for (std::size_t i = 0; i < pipeline.live.size(); ++i)
        watchers[i] = pipeline.live[i] >= model.units.size();
    const Rational input_rest = pipeline.input.to_net(pipeline.input_rest);
    for (const models::Precision& precision : models::precisions()) {
        result.plan = models::rounded_plan(result.made, input_rest, watchers, precision);
        result.error = models::error_on_data(result, sequences, expected, options.error.get_d());
        if (std::isfinite(result.error) && result.error <= options.error) return result;
    }
    throw UnmetError("no width of up to {} fraction bits keeps within {:.3g} on the data",
                     models::most_calibrated_bits, options.error.get_d());
}

}  // namespace satlin
