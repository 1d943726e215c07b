#include "analysis/error/design.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/error/bundles.hpp"
#include "analysis/error/rounding.hpp"
#include "analysis/error_plan.hpp"

namespace satlin::error_bounds {
namespace {

/// An initial value with this few places is kept, at the price of at least as many bits.
constexpr Bits short_init_bits = 2;
/// A smaller margin may be an artefact of the analysis, and is not worth its bits.
constexpr double least_margin = 0x1p-30;

Span span_of(const Range& range) {
    return {below(range.low), above(range.high)};
}

bool has_short_init(const Neuron& neuron) {
    return is_dyadic(neuron.init) && fraction_bits(neuron.init) <= short_init_bits;
}

/// By slot: these neurons and all that they read, over any number of ticks.
std::vector<bool> upstream(const Net& net, const std::vector<std::size_t>& neurons) {
    std::vector<bool> reached(net.slots());
    std::vector<Signal> pending(neurons.size());
    std::ranges::transform(neurons, pending.begin(), neuron_signal);
    while (!pending.empty()) {
        const Signal signal = pending.back();
        pending.pop_back();
        if (reached[net.slot(signal)] || signal.kind == Signal::Kind::input) continue;
        reached[net.slot(signal)] = true;
        const bool is_let = signal.kind == Signal::Kind::let;
        const Form& form = is_let ? net.lets[signal.index].form : net.neurons[signal.index].form;
        for (const Term& term : form.terms) pending.push_back(term.source);
    }
    return reached;
}

std::vector<bool> exact_neurons(const Survey& survey, Bits exact_bits) {
    const Net& net = survey.net();
    std::vector<bool> exact(net.neurons.size());
    for (std::size_t i = 0; i < exact.size(); ++i) {
        const bool decides_halt = i == net.halt && survey.halt_gap() <= 0;
        exact[i] = survey.matters[net.slot(neuron_signal(i))] &&
                   survey.values[i].fraction_bits.value_or(max_error_plan_bits + 1) <=
                       (decides_halt ? max_error_plan_bits : exact_bits);
    }
    return exact;
}

/// The neurons that matter, and are rounded or read one that is.
std::vector<std::size_t> disturbed_neurons(const Survey& survey, const std::vector<bool>& exact) {
    const Net& net = survey.net();
    std::vector<bool> rounded(net.slots());
    for (std::size_t i = 0; i < exact.size(); ++i) rounded[net.slot(neuron_signal(i))] = !exact[i];
    const auto reads_rounded = [&](const Form& form) {
        return std::ranges::any_of(
            form.terms, [&](const Term& term) { return rounded[net.slot(term.source)]; });
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        rounded[net.slot(let_signal(i))] = reads_rounded(net.lets[i].form);
    }
    std::vector<std::size_t> neurons;
    for (std::size_t i = 0; i < exact.size(); ++i) {
        if (!survey.matters[net.slot(neuron_signal(i))]) continue;
        if (!exact[i] || reads_rounded(net.neurons[i].form)) neurons.push_back(i);
    }
    return neurons;
}

Bits least_bits(const Survey& survey, std::size_t neuron, bool exact) {
    if (exact) return survey.values[neuron].fraction_bits.value_or(0);
    const Neuron& source = survey.net().neurons[neuron];
    const bool matters = survey.matters[survey.net().slot(neuron_signal(neuron))];
    return matters && has_short_init(source) ? fraction_bits(source.init) : 0;
}

ErrorSystem make_system(const Survey& survey, const std::vector<bool>& exact,
                        const Assumptions& assumptions) {
    const Net& net = survey.net();
    Numbers tolerances(net.neurons.size(), infinity);
    // No value is ever out by more than 1.
    for (const std::size_t i : survey.watched) {
        tolerances[i] = survey.error < 1 ? survey.error : infinity;
    }
    if (net.halt && survey.halt_gap() > 0) {
        tolerances[*net.halt] = std::min(tolerances[*net.halt], survey.halt_gap() / 2);
    }

    ErrorSystem system{survey.rows, survey.ticks, disturbed_neurons(survey, exact)};
    for (const std::size_t i : system.neurons) {
        Slope slope = Slope::any;
        double noise = survey.short_weights[i] ? 0.5 : 0.5 * (1 + assumptions.weight_share);
        if (exact[i]) {
            // With the weights' share the error is under half a place, which rounding takes away.
            slope = Slope::zero;
            noise = 0;
            tolerances[i] = std::ldexp(0.25, -static_cast<int>(least_bits(survey, i, true)));
        } else if (survey.sums[i].margin() > assumptions.margin) {
            slope = Slope::one;
            tolerances[i] = std::min(tolerances[i], survey.sums[i].margin());
        }
        system.slopes.push_back(slope);
        system.noise.push_back(noise);
        system.noisy_start.push_back(!exact[i] && !has_short_init(net.neurons[i]));
        system.tolerances.push_back(tolerances[i]);
    }
    return system;
}

bool is_narrower(const Design& a, const Design& b) {
    if (a.bits.empty() || b.bits.empty()) return !a.bits.empty();
    const auto cost = [](const std::vector<Bits>& bits) {
        return std::pair(std::ranges::max(bits), std::accumulate(bits.begin(), bits.end(), Bits{}));
    };
    return cost(a.bits) < cost(b.bits);
}

/// Whether the widths are set by the need to keep a neuron linear.
bool is_bound_by_margin(const Survey& survey, const Design& design) {
    if (design.system.size() == 0) return false;
    const std::size_t hardest = design.widths.hardest();
    return design.system.slopes[hardest] == Slope::one &&
           design.system.tolerances[hardest] ==
               survey.sums[design.system.neurons[hardest]].margin();
}

/// Whether finer weights might save the widest neuron a bit.
bool is_just_past_a_bit(const Design& design) {
    constexpr double within_reach = 0.25;
    if (design.bits.empty() || design.system.size() == 0) return false;
    const double needed = design.widths.uniform_bits();
    return needed > 1 && needed - std::floor(needed) < within_reach;
}

}  // namespace

Survey::Survey(const FlatRows& flat_rows, const Budget& budget)
    : rows(flat_rows),
      ticks(budget.ticks),
      error(below(budget.error.value_or(0))),
      values(value_sets(net(), budget.input_range, ticks)),
      watched(net().outputs),
      short_weights(has_short_weights(net())) {
    if (watched.empty()) {
        watched.resize(values.size());
        std::iota(watched.begin(), watched.end(), 0);
    }
    std::vector<std::size_t> roots = watched;
    if (const auto halt = net().halt) roots.push_back(*halt);
    matters = upstream(net(), roots);

    std::vector<Span> ranges(net().inputs.size(), span_of(budget.input_range));
    // A curve's ramps are meant to clamp, and are too many to follow.
    std::vector<bool> is_ramp(values.size());
    for (const Bundle& bundle : large_bundles(net())) {
        for (const Bundle::Ramp& ramp : bundle.ramps) is_ramp[ramp.neuron] = true;
    }
    std::vector<std::size_t> analog;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (matters[ranges.size()] && !values[i].is_boolean() && !is_ramp[i]) analog.push_back(i);
        ranges.push_back(span_of(values[i].range));
        sums.push_back(span_of(values[i].sum));
    }
    narrow_sums(rows, std::move(analog), ticks, ranges, sums);
}

double Survey::halt_gap() const {
    const auto halt = net().halt;
    if (!halt) return infinity;
    return 1 - std::max(sums[*halt].high, above(net().neurons[*halt].init));
}

Design::Design(const Survey& survey, const Assumptions& assumptions, Effort effort)
    : weight_share(assumptions.weight_share),
      exact(exact_neurons(survey, assumptions.exact_bits)),
      system(make_system(survey, exact, assumptions)),
      widths(system, effort) {
    const auto halt = survey.net().halt;
    if (halt && !exact[*halt] && survey.halt_gap() <= 0) return;
    const std::optional<std::vector<Bits>> chosen = widths.choose();
    if (!chosen) return;
    errors = widths.errors(widths.noise(*chosen));
    for (std::size_t i = 0; i < exact.size(); ++i) bits.push_back(least_bits(survey, i, exact[i]));
    for (std::size_t place = 0; place < system.size(); ++place) {
        const std::size_t i = system.neurons[place];
        if (!exact[i]) bits[i] = std::max(bits[i], (*chosen)[place]);
    }
}

std::unique_ptr<const Design> best_design(const Survey& survey, Effort effort) {
    const auto cheap_bits = static_cast<Bits>(
        std::clamp<double>(std::ceil(-std::log2(survey.error)) - 1, 0, max_error_plan_bits));
    Assumptions assumptions{cheap_bits, least_margin};
    auto best = std::make_unique<const Design>(survey, assumptions, effort);
    const auto improves = [&](const Assumptions& other) {
        auto design = std::make_unique<const Design>(survey, other, effort);
        if (!is_narrower(*design, *best)) return false;
        best = std::move(design);
        assumptions = other;
        return true;
    };
    // Keeping wider neurons exact may be narrower than bounding their errors.
    const Bits widest = best->bits.empty() ? max_error_plan_bits : std::ranges::max(best->bits);
    if (exact_neurons(survey, std::max(widest, cheap_bits)) != best->exact) {
        improves({widest, least_margin});
    }
    while (!best->bits.empty() && is_bound_by_margin(survey, *best)) {
        const double margin = best->system.tolerances[best->widths.hardest()];
        if (!improves({assumptions.exact_bits, 4 * margin})) break;
    }
    if (effort == Effort::full && is_just_past_a_bit(*best)) {
        assumptions.weight_share = least_weight_share;
        auto finer = std::make_unique<const Design>(survey, assumptions, effort);
        if (!finer->bits.empty() && std::ranges::max(finer->bits) < std::ranges::max(best->bits))
            return finer;
    }
    return best;
}

}  // namespace satlin::error_bounds
