#include "satlin/model/translate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/error/rounding.hpp"
#include "analysis/error_plan.hpp"
#include "analysis/model/ranges.hpp"
#include "ir/expand.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The shares of the error that may go to rounding the samples, and to doubles.
constexpr int sample_share = 8;
constexpr int conversion_share = 4;
/// Loading and adding a term costs about as much as a product of 32 bits by 32.
constexpr double term_cost = 32 * 32;
constexpr Bits register_bits = 31;
/// Once one of a filter's structures has a plan, those with more terms than this are not tried.
constexpr std::size_t most_terms_to_compare = 400;
/// A refusal advises a length of less than this, whose samples need this many bits.
constexpr std::uint64_t longest_advised = 1001;
constexpr Bits advised_bits = 30;

/// Puts constants in place of the units that never leave a limit, of which training leaves many.
Model without_stuck_units(Model model, const models::Sums& sums) {
    std::vector<std::optional<Rational>> stuck(model.units.size());
    for (std::size_t i = 0; i < stuck.size(); ++i) {
        const Unit& unit = model.units[i];
        const Rational value = unit.clamped(sums[i].low);
        if (unit.kind == UnitKind::sum && value == unit.clamped(sums[i].high)) stuck[i] = value;
    }
    for (Unit& unit : model.units) {
        if (unit.kind == UnitKind::product) continue;
        for (auto& [source, weight] : unit.form.terms) {
            if (source.kind == Signal::Kind::input) continue;
            const std::optional<Rational>& value = stuck[source.index];
            if (!value ||
                (source == previous(source.index) && *value != model.units[source.index].init))
                continue;
            unit.form.bias += weight * *value;
            weight = 0;
        }
        unit.form.normalise();
    }
    return model;
}

/// Powers of two keep short weights exact. Long weights are rounded in any case, so a model that
/// has any loses nothing by fitted scales.
models::Scales scales_for(const Model& model, const ModelOptions& options) {
    for (const Unit& unit : model.units) {
        for (const Term& term : unit.form.terms) {
            if (options.keep_dyadic ? !is_dyadic(term.weight)
                                    : !error_bounds::is_short(term.weight))
                return models::Scales::fitted;
        }
    }
    return models::Scales::powers_of_two;
}

/// By input: how far a sample in range can be from the nearest code in range.
std::vector<double> rounding_moves(const ModelNet& made) {
    std::vector<double> moves;
    for (const Input& input : made.net.inputs) {
        const Range range = input_range_of(input, made.budget.input_range);
        const auto is_on_grid = [&](const Rational& end) {
            return rounded_down(end, input.fraction_bits) == end;
        };
        const double places = is_on_grid(range.low) && is_on_grid(range.high) ? 0.5 : 1;
        moves.push_back(std::ldexp(places, -static_cast<int>(input.fraction_bits)));
    }
    return moves;
}

std::vector<Rational> in_user_units(const ModelNet& made, const std::vector<double>& errors) {
    std::vector<Rational> scaled_errors(errors.size());
    // Both runs stay in [0, 1].
    for (std::size_t i = 0; i < errors.size(); ++i)
        scaled_errors[i] = std::min(errors[i], 1.0) * made.ports.outputs[i].scale;
    return scaled_errors;
}

/// Whether the error can be met if no sample needs rounding.
bool has_plan_on_grid(const ModelNet& made, const Rational& error) {
    Budget budget = made.budget;
    budget.error = made.ports.net_error(error);
    try {
        return budget.error > 0 && make_plan(made.net, budget).has_bound();
    } catch (const UnmetError&) {
        return false;
    }
}

/// How many times too large the errors are that rounding the samples causes, or 1 if they are not.
double excess_of(const ModelNet& made, const std::vector<double>& errors, const Rational& error) {
    double excess = 1;
    for (std::size_t i = 0; i < errors.size(); ++i)
        excess =
            std::max(excess, errors[i] * above(sample_share * made.ports.outputs[i].scale / error));
    return excess;
}

/// Advice that names the longest sequence whose samples need only `spare` more bits, if there is
/// one.
std::string shorter_sequence(const ModelNet& made, const Rational& error, Bits spare) {
    std::uint64_t met = 0,
                  unmet = std::min(made.ports.steps.value_or(longest_advised), longest_advised);
    while (met + 1 < unmet) {
        const std::uint64_t steps = std::min(2 * met + 1, (met + unmet) / 2);
        Budget budget = made.budget;
        budget.ticks = steps + made.ports.delay;
        const double excess =
            excess_of(made, sample_errors(made.net, budget, rounding_moves(made)), error);
        (std::log2(excess) <= static_cast<double>(spare) ? met : unmet) = steps;
    }
    if (met <= made.ports.first_row) return "";
    return fmt::format(", or prove a shorter sequence, such as `ticks={}` in about {} bits", met,
                       advised_bits);
}

/// Refines the inputs' grid until rounding onto it takes only its share of the error. The bound is
/// linear in the grid's step, so one analysis is enough.
void pick_grid(ModelNet& made, const Rational& error, bool may_be_shorter) {
    report_progress("choosing the inputs' fraction bits");
    std::vector<double> errors = sample_errors(made.net, made.budget, rounding_moves(made));
    const double excess = excess_of(made, errors, error);
    Bits coarse = 0;
    for (const Input& input : made.net.inputs) coarse = std::max(coarse, input.fraction_bits);
    if (!(std::log2(excess) <= static_cast<double>(max_input_bits - coarse))) {
        const std::string length =
            made.budget.ticks ? fmt::format("over {} steps", *made.budget.ticks) : "for ever";
        if (has_plan_on_grid(made, error)) {
            throw UnmetError(
                "samples would need more than {} bits for their rounding to keep the error within "
                "{:.3g} {}; declare the samples' grid with `input_bits`",
                max_input_bits, error.get_d(), length);
        }
        throw UnmetError(
            "the model's worst-case error cannot be proved to stay within {:.3g} {}, since a "
            "rounding error may grow at every step; give sample data to `calibrate`, which tests "
            "the error in place of proving it{}{}",
            error.get_d(), length,
            may_be_shorter ? shorter_sequence(made, error, advised_bits - coarse) : "",
            made.is_filter ? "" : ", or train the model for a proof as docs/pytorch.md shows");
    }
    const int finer = static_cast<int>(std::ceil(std::log2(excess)));
    for (Input& input : made.net.inputs) input.fraction_bits += finer;
    for (double& each : errors) each = std::ldexp(each, -finer);
    made.ports.sample_errors = in_user_units(made, errors);
}

/// Whether a filter starts at rest, and may be given silence for ever.
bool can_fall_silent(const models::Wiring& wiring) {
    const auto is_at_rest = [](const Unit& unit) { return unit.init == 0 && unit.form.bias == 0; };
    return !wiring.steps && std::ranges::all_of(wiring.model.units, is_at_rest) &&
           std::ranges::all_of(wiring.ranges, [](const Range& range) { return range.contains(0); });
}

/// A unit that only delays a signal keeps its scaling, and so needs no product and no rounding.
void share_scalings_along_delays(const models::Wiring& wiring, std::vector<Scaling>& scalings) {
    const Model& model = wiring.model;
    for (std::size_t i = 0; i < scalings.size(); ++i) {
        const Unit& unit = model.units[i];
        if (unit.kind != UnitKind::sum || unit.low || unit.high || unit.form.terms.size() != 1 ||
            std::ranges::count(model.outputs, i) > 0)
            continue;
        const Signal source = unit.form.terms[0].source;
        const bool is_input = source.kind == Signal::Kind::input;
        if (unit.form != Form(source) ||
            (!is_input && (source.index >= i || model.units[source.index].kind != UnitKind::sum)))
            continue;
        const Scaling& own = is_input ? wiring.inputs[source.index] : scalings[source.index];
        if (own.to_user(Range{}).contains(unit.init)) scalings[i] = own;
    }
}

/// Each product costs its operands' widths multiplied, as on an FPGA, and each term a fixed amount
/// too, as on a processor. There an operand that is wider than a register doubles that amount.
double cost_of(const Plan& plan) {
    const Net& net = plan.net;
    double cost = 0;
    for (const Neuron& neuron : net.neurons) {
        for (const auto& [source, weight] : neuron.form.terms) {
            const Bits width = source.kind == Signal::Kind::input
                                   ? net.inputs[source.index].fraction_bits
                                   : plan.neurons[source.index].fraction_bits;
            const Bits digits = bit_length(scaled(weight, -lowest_bit(weight)).get_num());
            const double terms = std::max(width, digits) > register_bits ? 2 : 1;
            cost += digits == 1 ? term_cost / 4
                                : terms * term_cost + static_cast<double>(width * digits);
        }
    }
    return cost;
}

std::size_t summed_terms(const Model& model) {
    std::size_t terms = 0;
    for (const Unit& unit : model.units)
        terms += unit.form.terms.size() > 1 ? unit.form.terms.size() : 0;
    return terms;
}

/// `sums` are those of `whole`, and `wiring` is `whole` without its constant units.
models::Origin origin_of(const models::Wiring& whole, const models::Sums& sums,
                         const models::Wiring& wiring, const std::vector<Scaling>& scalings) {
    models::Origin origin{.model = whole.model, .ranges = whole.ranges};
    origin.places.resize(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i)
        origin.lowest.push_back(whole.model.units[i].clamped(sums[i].low));
    for (std::size_t i = 0; i < scalings.size(); ++i)
        origin.places[wiring.origins[i]] = wiring.place_of(i, scalings[i]);
    return origin;
}

ModelNet translate_as_it_is(const Model& model, const ModelOptions& asked) {
    ModelOptions options = asked;
    if (options.error == 0)
        options.input_bits = options.input_bits.value_or(exact_model_input_bits);
    const models::Wiring whole(model, options);
    report_progress("proving the model's ranges");
    const models::Sums all = proved_sums(whole);

    const models::Wiring wiring(without_stuck_units(whole.model, all), options);
    models::Sums sums;
    for (const std::size_t unit : wiring.origins) sums.push_back(all[unit]);
    std::vector<Scaling> scalings = scalings_for(wiring, sums, scales_for(model, options));
    share_scalings_along_delays(wiring, scalings);
    ModelNet made = wiring.model_net(scalings);
    made.origin = std::make_shared<models::Origin>(origin_of(whole, all, wiring, scalings));
    made.budget.faithful_outputs = made.is_filter && can_fall_silent(wiring);
    if (!options.input_bits) pick_grid(made, options.error, !model.needs_all_steps);
    made.ports.fits_doubles = std::ranges::all_of(made.ports.outputs, [&](const Scaling& output) {
        return conversion_share * output.conversion_error() <= options.error || options.error == 0;
    });
    made.budget.error = std::max<Rational>(made.ports.net_error(options.error), 0);
    return made;
}

}  // namespace

ModelNet translate(const Model& model, const ModelOptions& options) {
    if (model.alternatives.empty() || options.error == 0) return translate_as_it_is(model, options);
    std::multimap<std::size_t, const Model*> by_terms{{summed_terms(model), &model}};
    for (const Model& other : model.alternatives) by_terms.emplace(summed_terms(other), &other);
    std::optional<ModelNet> best;
    double least = HUGE_VAL;
    for (const auto& [terms, structure] : by_terms) {
        if (term_cost * static_cast<double>(terms) >= least ||
            (best && terms > most_terms_to_compare))
            break;
        try {
            ModelNet made = translate_as_it_is(*structure, options);
            const double cost = cost_of(make_plan(made.net, made.budget));
            if (cost < std::exchange(least, std::min(least, cost))) best = std::move(made);
        } catch (const UnmetError&) {
            // If no structure has a plan, the first gives the reason.
        }
    }
    return best ? std::move(*best) : translate_as_it_is(model, options);
}

// The exact outputs die away, and the plan's are on their grid and within its bound of them.
std::optional<Rational> largest_limit_cycle(const ModelNet& made, const Plan& plan) {
    if (!made.budget.faithful_outputs || !plan.has_bound()) return std::nullopt;
    Rational largest;
    for (std::size_t i = 0; i < plan.net.outputs.size(); ++i) {
        const Scaling& scaling = made.ports.outputs[i];
        const Bits places = plan.neurons[plan.net.outputs[i]].fraction_bits;
        const Rational rest = scaling.to_net(0);
        const Rational& error = plan.output_errors[i];
        largest = std::max<Rational>({largest, scaling.to_user(rounded_down(rest + error, places)),
                                      -scaling.to_user(-rounded_down(error - rest, places))});
    }
    return largest;
}

std::vector<Rational> off_grid_errors(const ModelNet& made, double places) {
    if (!made.ports.has_declared_grid) return std::vector<Rational>(made.net.outputs.size());
    std::vector<double> moves;
    for (const Input& input : made.net.inputs)
        moves.push_back(places * (1 + error_bounds::roundoff(0)) * std::exp2(-input.fraction_bits));
    return in_user_units(made, sample_errors(made.net, made.budget, moves));
}

PlainNet plain_net(const ModelNet& made, const Plan& plan) {
    Net graph = made.net;
    // A curve is then as near its function as the plan's table is.
    for (const auto& [let, own] : plan.lets) graph.lets[let].curve.bits = own.fraction_bits - 1;
    Expansion expansion = expand(graph);
    return {std::move(expansion.net), expansion.ticks_per_step, expansion.delay + made.ports.delay};
}

}  // namespace satlin
