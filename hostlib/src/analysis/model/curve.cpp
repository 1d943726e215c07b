#include "analysis/model/curve.hpp"

#include <algorithm>
#include <cmath>

namespace satlin::models {
namespace {

/// Covers the rounding of doubles, and of `tanh` itself.
constexpr double curve_slack = 1e-12;

double reach_of(const Curve::Ramp& ramp) {
    return 0.5 / ramp.steepness;
}

/// The furthest that tanh gets above the line from (from, low) to (to, high), where 0 <= from.
/// It is concave there, so that is where their slopes agree.
double rise_above(double from, double low, double to, double high) {
    const double slope = (high - low) / (to - from);
    const double touch = std::clamp(std::atanh(std::sqrt(std::max(0.0, 1 - slope))), from, to);
    return std::tanh(touch) - low - slope * (touch - from);
}

double chord_gap(double from, double to) {
    return rise_above(from, std::tanh(from), to, std::tanh(to));
}

/// Both functions are odd. The curve gets furthest above tanh at a corner, and is 1 past the last.
double distance_from_tanh(const Curve& curve) {
    double largest = 0;
    for (std::size_t k = 0; k < curve.ramps.size(); ++k) {
        const double to = reach_of(curve.ramps[k]);
        const double from = k + 1 < curve.ramps.size() ? reach_of(curve.ramps[k + 1]) : 0;
        largest = std::max({largest, curve.at(to) - std::tanh(to),
                            rise_above(from, curve.at(from), to, curve.at(to))});
    }
    return largest + curve_slack;
}

/// The corners of the longest chords with this gap, from the outermost inwards.
std::vector<Curve::Ramp> corners(double gap) {
    const double grid = std::exp2(std::floor(std::log2(gap) / 2) - 2);
    Curve::Ramp ramp{grid * std::floor(0.5 / std::atanh(1 - gap / 2) / grid), 0};
    std::vector<Curve::Ramp> ramps{ramp};
    // The chord from 0 is lifted at one end only.
    while (chord_gap(0, reach_of(ramp)) > 0.75 * gap) {
        const double to = reach_of(ramp);
        ramp.steepness += grid;
        while (chord_gap(0, reach_of(ramp)) > 0.75 * gap &&
               chord_gap(0.5 / (ramp.steepness + grid), to) <= gap)
            ramp.steepness += grid;
        ramps.push_back(ramp);
    }
    return ramps;
}

/// Those chords, lifted by half of the gap. The bound does not rest on this fit.
Curve fitted_curve(double gap) {
    std::vector<Curve::Ramp> ramps = corners(gap);
    const double grid = std::exp2(std::floor(std::log2(gap)) - 2);
    const auto lifted = [&](double s) { return std::min(1.0, std::tanh(s) + gap / 2); };
    double taken = 0;
    for (std::size_t k = 0; k < ramps.size(); ++k) {
        // A segment's line meets s = 0 at the total height of the ramps that end before it.
        double left = 0;
        if (k + 1 < ramps.size()) {
            const double to = reach_of(ramps[k]);
            const double from = reach_of(ramps[k + 1]);
            left = lifted(from) - from * (lifted(to) - lifted(from)) / (to - from);
        }
        ramps[k].height = std::clamp(1 - taken - grid * std::round(left / grid), 0.0, 1 - taken);
        taken += ramps[k].height;
    }
    std::erase_if(ramps, [](const Curve::Ramp& ramp) { return ramp.height == 0; });
    Curve curve{std::move(ramps)};
    curve.error = distance_from_tanh(curve);
    return curve;
}

}  // namespace

double Curve::at(double sum) const {
    double value = 0;
    for (const auto& [steepness, height] : ramps)
        value += height * std::clamp(2 * steepness * sum, -1.0, 1.0);
    return value;
}

std::vector<Curve> curves_for(std::size_t units) {
    const std::size_t most = std::min(max_ramps, max_model_ramps / std::max<std::size_t>(units, 1));
    std::vector<Curve> curves{fitted_curve(0.125)};
    for (int half_bits = 7;; ++half_bits) {
        Curve finer = fitted_curve(std::exp2(-half_bits / 2.0));
        if (finer.ramps.size() > most) return curves;
        if (finer.error < curves.back().error) curves.push_back(std::move(finer));
    }
}

}  // namespace satlin::models
