#include "run/model/tested_scalings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "analysis/model/ranges.hpp"

namespace satlin::models {
namespace {

using error_bounds::Span;

/// A watcher rises over the last 1/256 of its unit's range. Truncated, it rises only at the end.
constexpr int watcher_gain = 256;
/// The significant bits of a scale or of its reciprocal, and the fraction bits of offset / scale.
constexpr Bits scale_bits = 5;
constexpr Bits offset_bits = 7;

/// The scale of the widest product of two curves that the unit reads, or nothing if it reads no
/// product. Those products are rounded at that scale, so a finer scale for the unit gains nothing.
std::optional<double> scale_of_products(const Model& model, const Unit& unit) {
    std::optional<double> widest;
    for (const auto& [source, weight] : unit.form.terms) {
        if (source != current(source.index) || model.units[source.index].kind != UnitKind::product)
            continue;
        Rational scale = abs(weight);
        for (const auto& [operand, one] : model.units[source.index].form.terms) {
            const bool is_curve = operand.kind != Signal::Kind::input &&
                                  model.units[operand.index].kind != UnitKind::sum;
            scale *= is_curve ? curve_scaling(model.units[operand.index]).scale : 0;
        }
        widest = std::max(widest.value_or(0), scale.get_d());
    }
    return widest;
}

/// The tightest scaling of a unit with no limits that keeps weights short. A sum of products is
/// divided by its scale, so there the scale's reciprocal is short; otherwise the scale is. The
/// offset is an odd multiple of a small step. If it were not, a gate times the offset would often
/// end in half a last place, and rounding those ties up would add a bias.
Scaling snug_scaling(const Span& span, std::optional<double> mix, std::size_t seed) {
    std::mt19937 random(seed);
    const auto step_wider = static_cast<double>(random() % 3);
    const Rational width =
        std::max((span.high - span.low) * (1 + 0x1p-4), mix.value_or(0)) * (1 + step_wider / 32.0);
    const Bits top = lowest_bit(power_of_two_above(width));
    const Rational scale = mix ? Rational(1 / rounded_down(1 / width, top + scale_bits))
                               : -rounded_down(-width, scale_bits - top);
    const Rational start = span.centre() / scale - ratio(1, 2);
    const Rational step = scaled(1, -offset_bits);
    return {
        (rounded_down(start, offset_bits - 1) + (static_cast<int>(random() % 3) * 2 - 1) * step) *
            scale,
        scale};
}

Scaling tested_scaling(const Model& model, std::size_t index, const Span& seen, const Span& proved,
                       const Fit& fit) {
    const Unit& unit = model.units[index];
    const bool is_proved = std::isfinite(proved.high - proved.low);
    if (unit.kind == UnitKind::reciprocal) return {0, is_proved ? proved.high : 4 * seen.high};
    if (unit.kind != UnitKind::sum) return {};
    const double room = seen.high > seen.low ? (seen.high - seen.low) * fit.margin : 1;
    const Span held = joined(seen, error_bounds::span_of({unit.init, unit.init}));
    const Span likely = common({held.low - room, held.high + room}, joined(held, proved));
    // The range passes each limit that the sum can, so that it stays a clamp whatever the data did.
    const auto scaling_of = [&](const Span& span, Scales scales) {
        Range sum{span.low, span.high};
        if (unit.low && proved.low < *unit.low)
            sum.low = std::min<Rational>(sum.low, *unit.low - room);
        if (unit.high && proved.high > *unit.high)
            sum.high = std::max<Rational>(sum.high, *unit.high + room);
        return scaling_for(unit, sum, scales, false);
    };
    const bool is_output = std::ranges::count(model.outputs, index) > 0;
    const std::optional<double> mix = scale_of_products(model, unit);
    Scaling tested = scaling_of(likely, Scales::powers_of_two);
    if (is_proved) {
        Scaling safe = scaling_of(proved, Scales::powers_of_two);
        const int affordable = fit.variant == 0 ? 2 : is_output ? 1 : 0;
        if (safe.scale <= affordable * tested.scale || safe.scale <= mix.value_or(0) ||
            (is_output && safe.scale <= fit.output_width))
            return safe;
    }
    if (is_output || likely.high == likely.low) return tested;
    if (unit.low || unit.high) return scaling_of(likely, Scales::fitted);
    return snug_scaling(likely, mix, fit.variant * model.units.size() + index);
}

}  // namespace

std::vector<Scaling> tested_scalings(const Model& model, const std::vector<Span>& seen,
                                     const std::vector<Span>& proved, const Fit& fit) {
    std::vector<Scaling> scalings(seen.size());
    for (std::size_t i = 0; i < seen.size(); ++i)
        scalings[i] = tested_scaling(model, i, seen[i], proved[i], fit);
    return scalings;
}

Model with_watchers(Model model, const std::vector<Scaling>& scalings,
                    const std::vector<Span>& proved) {
    // A layer is watched whole or not at all, so that back ends can run its watchers as one vector.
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
    // A sum that is proved to stop at its clamp may rest there, so a watcher on it would be wrong.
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

}  // namespace satlin::models
