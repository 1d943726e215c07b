// Proves a range for each of a model's sums. Interval arithmetic does that for a model with
// products. Other models get sharper ranges from the range analyses, which need a net, and so need
// scalings:
//
// 1. A run on random inputs guesses each unit's size, and a first net is scaled with room to spare.
// 2. If no sum of that net can reach a clamp that the model lacks, the net equals the model, and
// the
//    bounds on its sums are the model's. Otherwise the guess is widened, and in the end refused.
// 3. The net is scaled to the proved ranges and analysed again, until the scales settle.

#include "analysis/model/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/error/survey.hpp"
#include "analysis/intervals.hpp"
#include "frontend/text/text.hpp"
#include "satlin/support/error.hpp"

namespace satlin::models {
namespace {

using namespace error_bounds;

constexpr int most_refinements = 4;
constexpr Bits fitted_scale_bits = 7;
constexpr std::uint64_t trial_steps = 2048;
/// The most multiplications that the run on random inputs may take.
constexpr double trial_work = 5e7;

/// How large each unit's sum gets on random inputs. This is only a guess, and no proof uses it.
Numbers typical_sizes(const Wiring& wiring) {
    const FloatGraph graph = wiring.float_graph();
    Numbers values = graph.initial_values();
    Numbers sizes(wiring.model.units.size());
    std::mt19937 random(1);
    const std::uint64_t most = std::min<std::uint64_t>(trial_steps, 16 + trial_work / graph.work);
    for (std::uint64_t step = 0; step < std::min(wiring.horizon.value_or(most), most); ++step) {
        for (std::size_t i = 0; i < graph.inputs; ++i)
            values[i] = random() % 2 == 0 ? graph.start[i].low : graph.start[i].high;
        graph.evaluate(values);
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            const Row& row = graph.at(graph.slot_of(wiring.node_of(i))).row;
            double size = std::abs(row.bias);
            // An input that happens to be 0 should not make its reader seem small.
            for (const auto& [slot, weight] : row.entries)
                size += std::abs(
                    weight * (slot < graph.inputs ? graph.start[slot].magnitude() : values[slot]));
            if (!(size < 0x1p400)) return sizes;
            sizes[i] = std::max(sizes[i], size);
        }
        graph.advance(values, values);
    }
    return sizes;
}

/// The least scale of this kind that is not below a positive extent.
Rational scale_above(const Rational& extent, Scales scales) {
    Rational power = power_of_two_above(extent);
    if (scales == Scales::powers_of_two) return power;
    return -rounded_down(-extent, fitted_scale_bits - lowest_bit(power));
}

void narrow(Range& range, const Span& known) {
    if (std::isfinite(known.low)) range.low = std::max<Rational>(range.low, known.low);
    if (std::isfinite(known.high)) range.high = std::min<Rational>(range.high, known.high);
}

/// Bounds the sums of the net with these scalings. Curves keep the ranges that `sums` gives them.
Sums sums_of_net(const Wiring& wiring, const std::vector<Scaling>& scalings, Sums sums,
                 Contraction contraction = Contraction::ignored) {
    Net net = with_fine_inputs(wiring.net(scalings), {});
    net.outputs.clear();
    const FlatRows rows(net);
    const Survey survey(rows, {.ticks = wiring.horizon}, contraction);
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const auto [low, high] = survey.sums[wiring.node_of(i)];
        if (wiring.model.units[i].kind == UnitKind::sum)
            sums[i] = scalings[i].to_user(Range{low, high});
    }
    return sums;
}

/// Whether the net's clamps do to every sum in the range what the unit's limits do.
bool clamps_alike(const Unit& unit, const Scaling& scaling, const Range& sum) {
    const auto [bottom, top] = scaling.to_user(Range{});
    return (unit.low == bottom || sum.low >= std::max(bottom, unit.low.value_or(bottom))) &&
           (unit.high == top || sum.high <= std::min(top, unit.high.value_or(top)));
}

[[noreturn]] void refuse(const Unit& unit, Horizon steps) {
    if (steps) {
        throw UnmetError(
            "no range is proved for {} over {} steps; give fewer `ticks`, or `calibrate` to test "
            "on data",
            in_quotes(unit.name), *steps);
    }
    throw UnmetError(
        "no range is proved for {} for ever, so the model may be unstable; `ticks` gives the "
        "longest sequence, and `calibrate` tests on data",
        in_quotes(unit.name));
}

/// The proved sums of the net that is scaled to `guess`. If that net is not proved to equal the
/// model, there are none, and `escaped` is a unit that may leave its scaling.
std::optional<Sums> confirmed(const Wiring& wiring, const Sums& guess, const Spans& known,
                              Contraction contraction, std::size_t& escaped) {
    const std::vector<Scaling> scalings = scalings_for(wiring, guess);
    Sums sums = sums_of_net(wiring, scalings, guess, contraction);
    for (escaped = 0; escaped < sums.size(); ++escaped) {
        const Unit& unit = wiring.model.units[escaped];
        narrow(sums[escaped], known[escaped]);
        if (unit.kind == UnitKind::sum && !clamps_alike(unit, scalings[escaped], sums[escaped]))
            return std::nullopt;
    }
    return sums;
}

/// A slow filter's states may grow for far longer than any trial.
void cover_slow_responses(const Wiring& wiring, const Sums& guess, Numbers& sizes) {
    const std::vector<Scaling> scalings = scalings_for(wiring, guess);
    const Net net = wiring.net(scalings);
    if (!net.lets.empty()) return;
    const Spans spans = unclamped_spans(FlatRows(net), wiring.horizon);
    for (std::size_t i = 0; i < sizes.size() && !spans.empty(); ++i) {
        const double size = spans[wiring.node_of(i)].radius() * scalings[i].scale.get_d();
        if (std::isfinite(size)) sizes[i] = std::max(sizes[i], std::ldexp(size, -10));
    }
}

Sums first_proved_sums(const Wiring& wiring, const Spans& known) {
    const std::vector<Unit>& units = wiring.model.units;
    Numbers sizes = typical_sizes(wiring);
    const bool has_limits =
        std::ranges::any_of(units, [](const Unit& unit) { return unit.low || unit.high; });
    std::size_t escaped = 0;
    for (const Bits headroom : {10, 20, 40, 160}) {
        Sums guess;
        for (std::size_t i = 0; i < units.size(); ++i) {
            const Rational reach = scaled(sizes[i] > 0 ? sizes[i] : 1, headroom);
            narrow(guess.emplace_back(Range{-reach, reach}), known[i]);
        }
        // It is not worth looking for a contraction until the first guess has failed.
        const Contraction contraction =
            has_limits && headroom == 20 ? Contraction::sought : Contraction::ignored;
        if (auto sums = confirmed(wiring, guess, known, contraction, escaped)) return *sums;
        if (headroom == 10 && !has_limits) cover_slow_responses(wiring, guess, sizes);
    }
    refuse(units[escaped], wiring.horizon);
}

/// The known ranges, with each infinite end moved to just past the unit's limit on that side.
Sums finite_sums(const Wiring& wiring, const Spans& known) {
    Sums sums(known.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const Unit& unit = wiring.model.units[i];
        if (unit.kind != UnitKind::sum && unit.kind != UnitKind::reciprocal) continue;
        Span span = known[i];
        if (unit.kind == UnitKind::reciprocal) span.low = std::min(span.high, 0.0);
        if (unit.low && std::isinf(span.low)) span.low = below(*unit.low - abs(*unit.low) - 1);
        if (unit.high && std::isinf(span.high)) span.high = above(*unit.high + abs(*unit.high) + 1);
        if (!std::isfinite(span.high - span.low)) refuse(unit, wiring.horizon);
        sums[i] = {span.low, span.high};
    }
    return sums;
}

}  // namespace

Scaling scaling_for(const Unit& unit, Range sum, Scales scales, bool margin,
                    const Rational& least_scale) {
    if (unit.kind != UnitKind::sum) return {0, sum.high};
    sum = {std::min(sum.low, unit.init), std::max(sum.high, unit.init)};
    const Rational width = sum.high - sum.low;
    const auto scale_for = [&](const Rational& extent) {
        // A unit that is seldom off its limit would otherwise get huge weights.
        const Rational wanted = std::max<Rational>({extent, width / 16, least_scale});
        if (unit.scale_factor && wanted > 0)
            return Rational(*unit.scale_factor * power_of_two_above(wanted / *unit.scale_factor));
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
    // A gate's mix of values in [-1, 1] or [0, 1] keeps their scaling, and so has short weights.
    for (const Rational& share : {ratio(1, 2), ratio(0, 1)}) {
        Scaling round{-share * scale_for(width), scale_for(width)};
        if (!margin && round.offset <= sum.low && sum.high <= round.to_user(1)) return round;
    }
    const Rational scale = scale_for(width * 17 / 16);
    const Rational start = (sum.low + sum.high - scale) / 2;
    const Bits places = 6 - lowest_bit(power_of_two_above(scale));
    return {rounded_down(start + scaled(1, -places - 1), places), scale};
}

// Outputs share a scale where their limits allow, since a plan has one error for all of them.
std::vector<Scaling> scalings_for(const Wiring& wiring, const Sums& sums, Scales scales) {
    const Model& model = wiring.model;
    const bool margin = !wiring.has_products();
    std::vector<Scaling> scalings(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
        // A mix of gates is divided by its scale, and keeps short weights with a power of two.
        const bool is_mix = std::ranges::any_of(model.units[i].form.terms, [&](const Term& term) {
            return term.source == current(term.source.index) &&
                   model.units[term.source.index].kind == UnitKind::product;
        });
        scalings[i] =
            scaling_for(model.units[i], sums[i], is_mix ? Scales::powers_of_two : scales, margin);
    }
    Rational widest;
    for (const std::size_t i : model.outputs) {
        if (model.units[i].kind != UnitKind::sum) continue;
        widest = std::max(
            widest, scaling_for(model.units[i], sums[i], Scales::powers_of_two, margin).scale);
    }
    for (const std::size_t i : model.outputs)
        scalings[i] = scaling_for(model.units[i], sums[i], Scales::powers_of_two, margin, widest);
    return scalings;
}

Spans interval_sums(const Wiring& wiring) {
    const FloatGraph graph = wiring.float_graph();
    const Spans by_slot = Intervals(graph).all_sums(wiring.horizon);
    Spans sums(wiring.model.units.size());
    for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] = by_slot[graph.slot_of(wiring.node_of(i))];
    return sums;
}

Sums proved_sums(const Wiring& wiring) {
    const Spans known = interval_sums(wiring);
    const std::vector<Unit>& units = wiring.model.units;
    if (wiring.has_products() || std::ranges::count(units, UnitKind::reciprocal, &Unit::kind) > 0)
        return finite_sums(wiring, known);
    Sums sums = first_proved_sums(wiring, known);
    std::vector<Scaling> scalings = scalings_for(wiring, sums);
    for (int round = 0; round < most_refinements; ++round) {
        const Sums found = sums_of_net(wiring, scalings, sums);
        for (std::size_t i = 0; i < sums.size(); ++i)
            sums[i] = {std::max(sums[i].low, found[i].low), std::min(sums[i].high, found[i].high)};
        std::vector<Scaling> narrower = scalings_for(wiring, sums);
        if (narrower == scalings) break;
        scalings = std::move(narrower);
    }
    return sums;
}

}  // namespace satlin::models
