#include "model/ramps.hpp"

#include <algorithm>
#include <cmath>

#include "satlin/support/error.hpp"

namespace satlin::models {
namespace {

/// Reaches are multiples of this.
constexpr double knot_grid = 1.0 / 64;
constexpr Bits slope_bits = 18;
constexpr std::uint64_t most_carried_steps = 1024;

/// The furthest that tanh gets above its chord, which is where their slopes agree.
double chord_gap(double from, double to) {
    const double slope = (std::tanh(to) - std::tanh(from)) / (to - from);
    const double touch = std::atanh(std::sqrt(1 - slope));
    return std::tanh(touch) - std::tanh(from) - slope * (touch - from);
}

/// Both functions are odd. Between points of the grid the curve is straight and |tanh''| < 1, so
/// the distance passes that at the ends by less than grid^2 / 8. Past the last ramp it is flat.
double distance_from_tanh(const Curve& curve) {
    constexpr double grid = knot_grid / 4;
    const Rational& end = curve.ramps.back().reach;
    double largest = std::abs(1 - curve.at(end).get_d());
    for (Rational s = 0; s <= end; s += grid)
        largest = std::max(largest, std::abs(std::tanh(s.get_d()) - curve.at(s).get_d()));
    return largest + grid * grid / 8;
}

/// The longest chords with this gap, lifted by half of it. The bound does not rest on this fit.
Curve fitted_curve(double gap) {
    Curve curve;
    double from = 0;
    double height = 0;
    while (1 - height > gap / 2) {
        double to = from + knot_grid;
        while (1 - std::tanh(to) > gap && chord_gap(from, to + knot_grid) <= gap) to += knot_grid;
        const double next = std::tanh(to) + gap / 2;
        const Rational slope = rounded_down((next - height) / (to - from), slope_bits);
        if (!curve.ramps.empty()) curve.ramps.back().weight -= slope;
        curve.ramps.push_back({to, slope});
        from = to;
        height = next;
    }
    curve.error = distance_from_tanh(curve);
    return curve;
}

double terms_with_ramps(const Model& model, double ramps) {
    double terms = 0;
    for (const Unit& unit : model.units) {
        for (const Term& term : unit.form.terms) {
            const bool reads_tanh =
                term.source.kind != Signal::Kind::input && model.units[term.source.index].is_tanh;
            terms += (unit.is_tanh ? ramps : 1) * (reads_tanh ? ramps : 1);
        }
    }
    return terms;
}

/// By unit: bounds on the errors a step after `before`. No activation has a slope above 1.
std::vector<double> errors_after(const Model& model, const std::vector<double>& before,
                                 double curve_error) {
    std::vector<double> now(before.size());
    for (std::size_t i = 0; i < now.size(); ++i) {
        double sum = 0;
        for (const auto& [source, weight] : model.units[i].form.terms) {
            if (source.kind == Signal::Kind::input) continue;
            const double error = (source == previous(source.index) ? before : now)[source.index];
            if (error > 0) sum += (std::abs(weight.get_d()) + 0x1p-1000) * error;
        }
        // This covers the rounding of doubles.
        sum *= 1 + 0x1p-24;
        now[i] = model.units[i].is_tanh ? std::min(sum, 2.0) + curve_error : sum;
    }
    return now;
}

/// Bounds how far the curve moves any output. The errors only grow from step to step, so any that
/// a step does not raise hold for ever; a slightly worse curve leads to such.
double carried_error(const Model& model, std::optional<std::uint64_t> steps, double curve_error) {
    std::vector<double> errors(model.units.size());
    for (std::uint64_t step = 1; step <= most_carried_steps; ++step) {
        errors = errors_after(model, errors, curve_error * 1.01);
        const std::vector<double> next = errors_after(model, errors, curve_error);
        if (step != steps && !std::ranges::equal(next, errors, std::less_equal())) continue;
        double largest = 0;
        for (const std::size_t i : model.outputs) largest = std::max(largest, errors[i]);
        return largest;
    }
    return HUGE_VAL;
}

}  // namespace

Rational Curve::at(const Rational& sum) const {
    Rational value;
    for (const auto& [reach, weight] : ramps)
        value += weight * std::clamp<Rational>(sum, -reach, reach);
    return value;
}

bool has_tanh(const Model& model) {
    return std::ranges::any_of(model.units, &Unit::is_tanh);
}

std::vector<Curve> curves_for(const Model& model) {
    std::vector<Curve> curves{fitted_curve(0.125)};
    for (int bits = 4;; ++bits) {
        Curve finer = fitted_curve(std::ldexp(1, -bits));
        if (finer.ramps.size() > max_ramps ||
            terms_with_ramps(model, static_cast<double>(finer.ramps.size())) > max_ramp_terms)
            return curves;
        curves.push_back(std::move(finer));
    }
}

Model with_ramps(const Model& model, const Curve& curve) {
    // By unit: the first of those that take its place.
    std::vector<std::size_t> firsts{0};
    for (const Unit& unit : model.units)
        firsts.push_back(firsts.back() + (unit.is_tanh ? curve.ramps.size() : 1));
    const auto rewritten = [&](const Form& form) {
        Form sum = form.bias;
        for (auto [source, weight] : form.terms) {
            const bool is_unit = source.kind != Signal::Kind::input;
            const bool is_tanh = is_unit && model.units[source.index].is_tanh;
            if (is_unit) source.index = firsts[source.index];
            if (!is_tanh) sum.terms.push_back({source, weight});
            for (std::size_t k = 0; is_tanh && k < curve.ramps.size(); ++k, ++source.index)
                sum.terms.push_back({source, weight * curve.ramps[k].weight});
        }
        sum.normalise();
        return sum;
    };
    Model result = model;
    result.units.clear();
    const Rational top = curve.at(curve.ramps.back().reach);
    for (Unit unit : model.units) {
        unit.form = rewritten(unit.form);
        if (!unit.is_tanh) result.units.push_back(unit);
        for (std::size_t k = 0; unit.is_tanh && k < curve.ramps.size(); ++k) {
            const Rational& reach = curve.ramps[k].reach;
            // Weighted, these initial values add up to just the unit's.
            result.units.push_back({fmt::format("{}_ramp{}", unit.name, k), unit.form,
                                    Rational(-reach), reach, unit.init * reach / top});
        }
    }
    for (std::size_t& output : result.outputs) {
        const Unit& unit = model.units[output];
        if (unit.is_tanh) result.units.push_back({unit.name, rewritten(current(output))});
        output = unit.is_tanh ? result.units.size() - 1 : firsts[output];
    }
    return result;
}

std::pair<Curve, Rational> proved_curve(const Model& model, std::optional<std::uint64_t> steps,
                                        const Rational& error) {
    const std::vector<Curve> curves = curves_for(model);
    double bound = HUGE_VAL;
    for (const Curve& curve : curves) {
        bound = carried_error(model, steps, curve.error);
        const double share = &curve == &curves.back() ? 0.9 : 0.5;
        if (bound <= share * error.get_d()) return {curve, bound};
    }
    throw UnmetError(
        "with {} ramps for each Tanh or Sigmoid, the most for this model, {}; --calibrate DATA.csv "
        "tests on data in place of proving",
        curves.back().ramps.size(),
        std::isfinite(bound)
            ? fmt::format("their error is proved only small enough for --error {:.3g}",
                          bound * 1.125)
            : "no bound on their error is proved");
}

}  // namespace satlin::models
