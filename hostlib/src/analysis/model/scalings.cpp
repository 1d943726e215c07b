// Ranges are proved on the model's own net. A generous guess gives a first net. If none of its sums
// can reach a clamp that the model lacks, then it is the model, and the bounds on its sums are the
// model's. Those give a better scaled net, on which the analysis loses less to rounding.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "analysis/error/design.hpp"
#include "analysis/model/pipeline.hpp"
#include "frontend/text/text.hpp"

namespace satlin::models {
namespace {

using error_bounds::Horizon;

constexpr int most_refinements = 4;
constexpr Bits fitted_scale_bits = 7;
constexpr std::uint64_t trial_steps = 2048;

/// How large each unit's sum gets on random inputs. Nothing rests on this.
std::vector<double> typical_sizes(const Pipeline& pipeline, Horizon steps) {
    const Model& model = pipeline.model;
    const Net slots = slots_of(model);
    std::vector<error_bounds::Row> rows;
    std::vector<double> values(slots.slots() + model.units.size());
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        rows.emplace_back(slots, model.units[i].form);
        values[slots.slot(previous(i))] = model.units[i].init.get_d();
    }
    std::vector<double> sizes(model.units.size());
    std::mt19937 random(1);
    const Range& range = pipeline.range;
    for (std::uint64_t step = 0; step < std::min(steps.value_or(trial_steps), trial_steps);
         ++step) {
        for (std::size_t i = 0; i < model.inputs.size(); ++i)
            values[i] = (random() % 2 == 0 ? range.low : range.high).get_d();
        for (const std::size_t i : pipeline.live) {
            double sum = rows[i].bias;
            double size = std::abs(sum);
            for (const auto& [slot, weight] : rows[i].entries) {
                sum += weight * values[slot];
                // An input that happens to be 0 should not make its reader seem small.
                const bool is_input = slot < model.inputs.size();
                size += std::abs(weight * (is_input ? pipeline.input.scale.get_d() : values[slot]));
            }
            if (!(size < 0x1p400)) return sizes;
            sizes[i] = std::max(sizes[i], size);
            values[slots.slot(current(i))] = model.units[i].clamped(sum).get_d();
        }
        for (const std::size_t i : pipeline.live)
            values[slots.slot(previous(i))] = values[slots.slot(current(i))];
    }
    return sizes;
}

/// The least scale of this kind that is not below a positive extent.
Rational scale_above(const Rational& extent, Scales scales) {
    Rational power = power_of_two_above(extent);
    if (scales == Scales::powers_of_two) return power;
    return -rounded_down(-extent, fitted_scale_bits - lowest_bit(power));
}

/// A limit that the sum can pass becomes a clamp of the neuron. Other sides get room to spare.
Scaling scaling_for(const Unit& unit, const Range& sum, const Rational& least_scale,
                    Scales scales) {
    if (unit.kind == UnitKind::tanh) return {-1, 2};
    const Rational width = sum.high - sum.low;
    const auto scale_for = [&](const Rational& extent) {
        // A unit that is seldom off its limit would otherwise get huge weights.
        const Rational wanted = std::max<Rational>({extent, width / 16, least_scale});
        return wanted > 0 ? scale_above(wanted, scales) : Rational(1);
    };
    if (unit.low && sum.low < *unit.low) {
        if (unit.high && sum.high > *unit.high) return {*unit.low, *unit.high - *unit.low};
        return {*unit.low, scale_for(sum.high - *unit.low)};
    }
    if (unit.high && sum.high > *unit.high) {
        const Rational scale = scale_for(*unit.high - sum.low);
        return {*unit.high - scale, scale};
    }
    // The margin lets the error analysis take the neuron to be linear.
    const Rational scale = scale_for(width * 17 / 16);
    const Rational start = (sum.low + sum.high - scale) / 2;
    const Bits places = 6 - lowest_bit(power_of_two_above(scale));
    return {rounded_down(start + scaled(1, -places - 1), places), scale};
}

/// Bounds on the sums of the net with these scalings, each until its unit has taken its steps.
Sums sums_of_net(const Pipeline& pipeline, const std::vector<Scaling>& scalings, Horizon steps) {
    const Net net = pipeline.net(scalings);
    const error_bounds::FlatRows rows(net);
    std::map<Horizon, std::vector<error_bounds::Span>> by_horizon;
    Sums sums(scalings.size());
    for (std::size_t neuron = 0; neuron < pipeline.live.size(); ++neuron) {
        const std::size_t unit = pipeline.live[neuron];
        const Horizon ticks = steps ? Horizon(*steps + pipeline.depths[unit]) : std::nullopt;
        if (!by_horizon.contains(ticks)) {
            const Budget budget{.ticks = ticks, .input_range = pipeline.net_range()};
            by_horizon[ticks] = error_bounds::Survey(rows, budget).sums;
        }
        const auto [low, high] = by_horizon[ticks][neuron];
        if (!std::isfinite(low) || !std::isfinite(high))
            throw LimitError("the sum of {} is too large", in_quotes(net.neurons[neuron].name));
        sums[unit] = {scalings[unit].to_user(low), scalings[unit].to_user(high)};
    }
    return sums;
}

/// Whether the neuron's clamps do to every sum in the range what the unit's limits do.
bool clamps_alike(const Unit& unit, const Scaling& scaling, const Range& sum) {
    const Rational bottom = scaling.to_user(0);
    const Rational top = scaling.to_user(1);
    return (unit.low == bottom || sum.low >= std::max(bottom, unit.low.value_or(bottom))) &&
           (unit.high == top || sum.high <= std::min(top, unit.high.value_or(top)));
}

Sums first_proved_sums(const Pipeline& pipeline, Horizon steps) {
    const Model& model = pipeline.model;
    const std::vector<double> sizes = typical_sizes(pipeline, steps);
    std::string escaped;
    for (const Bits headroom : {10, 20, 40, 160}) {
        Sums guess(sizes.size());
        for (const std::size_t i : pipeline.live) {
            const Rational reach = scaled(sizes[i] > 0 ? sizes[i] : 1, headroom);
            guess[i] = {-reach, reach};
        }
        const std::vector<Scaling> scalings = scalings_for(pipeline, guess);
        Sums sums = sums_of_net(pipeline, scalings, steps);
        const auto unlike = std::ranges::find_if(pipeline.live, [&](std::size_t i) {
            return !clamps_alike(model.units[i], scalings[i], sums[i]);
        });
        if (unlike == pipeline.live.end()) return sums;
        escaped = in_quotes(model.units[*unlike].name);
    }
    if (steps) {
        throw UnmetError("no range is proved for {} over {} steps; try fewer with --ticks", escaped,
                         *steps);
    }
    throw UnmetError(
        "no range is proved for {} for ever, so the model may be unstable; --ticks gives the "
        "longest sequence",
        escaped);
}

}  // namespace

// Outputs share a scale where their limits allow, since a plan has one error for all of them.
std::vector<Scaling> scalings_for(const Pipeline& pipeline, Sums sums, Scales scales) {
    const Model& model = pipeline.model;
    std::vector<Scaling> scalings(sums.size());
    for (const std::size_t i : pipeline.live) {
        const Rational& rest = pipeline.rests[i];
        sums[i] = {std::min(sums[i].low, rest), std::max(sums[i].high, rest)};
        scalings[i] = scaling_for(model.units[i], sums[i], 0, scales);
    }
    Rational widest;
    for (const std::size_t i : model.outputs) {
        const Scaling own = scaling_for(model.units[i], sums[i], 0, Scales::powers_of_two);
        widest = std::max(widest, own.scale);
    }
    for (const std::size_t i : model.outputs)
        scalings[i] = scaling_for(model.units[i], sums[i], widest, Scales::powers_of_two);
    return scalings;
}

Sums proved_sums(const Pipeline& pipeline, Horizon steps) {
    Sums sums = first_proved_sums(pipeline, steps);
    std::vector<Scaling> scalings = scalings_for(pipeline, sums);
    for (int round = 0; round < most_refinements; ++round) {
        const Sums found = sums_of_net(pipeline, scalings, steps);
        for (const std::size_t i : pipeline.live)
            sums[i] = {std::max(sums[i].low, found[i].low), std::min(sums[i].high, found[i].high)};
        std::vector<Scaling> narrower = scalings_for(pipeline, sums);
        if (narrower == scalings) break;
        scalings = std::move(narrower);
    }
    if (steps) narrow_limited_sums(pipeline, *steps, sums);
    return sums;
}

}  // namespace satlin::models
