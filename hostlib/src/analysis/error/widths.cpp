#include "analysis/error/widths.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/error/dense.hpp"
#include "analysis/error_plan.hpp"
#include "satlin/support/context.hpp"

namespace satlin::error_bounds {
namespace {

constexpr int tuning_sweeps = 200;
/// Over a longer horizon, one ellipsoid for all ticks may be the better.
constexpr std::uint64_t short_horizon = 32;
/// A method is tried only if the best bound so far is this many times the noise, which no method
/// can go below. The slower methods seldom save a bit otherwise.
constexpr double worth_affine_forms = 1.25;
constexpr double worth_ellipsoids = 4;
/// This is multiplied by the number of neurons. An error that has settled below that gains little
/// from being followed tick by tick.
constexpr double worth_long_ellipsoids = 16;
/// Past this, a linear system's impulse response may not have been summed to its end.
constexpr double suspect_peak_gain = 0x1p20;
constexpr std::size_t most_focused_neurons = 64;
constexpr int most_focuses = 16;
/// In bits: the most that focusing is seen to gain.
constexpr double focus_gain = 0.7;
constexpr int halvings = 6;

}  // namespace

Widths::Widths(const ErrorSystem& system, Effort effort)
    : system_(system), best_(system.size()), errors_(system.size(), infinity) {
    if (system.size() == 0) return;
    if (system.has_operands) {
        consider(propagated_gain(system));
    } else if (std::ranges::max(system.neurons) >= system.rows.net().neurons.size()) {
        consider(pipelined_gain(system, effort));
    } else {
        consider_methods_for_neurons(effort);
    }
}

void Widths::consider_methods_for_neurons(Effort effort) {
    const double least = std::ranges::max(system_.noise) / std::ranges::min(system_.tolerances);
    const double noise = system_.excess(system_.noise);
    const auto amplifies = [&](double factor) {
        report_progress("bounding the error");
        return system_.excess(errors_) > factor * (noise > 0 ? noise : least);
    };
    consider(magnitude_gain(system_));
    if (least == 0 || system_.size() > max_dense_neurons || !amplifies(worth_affine_forms)) return;
    consider(affine_gain(system_));
    const bool is_linear = Centred(system_).clamped.empty();
    if (is_linear ? system_.excess(errors_) <= suspect_peak_gain * least
                  : !amplifies(worth_ellipsoids))
        return;
    if (!system_.ticks || *system_.ticks > short_horizon) {
        consider(lyapunov_gain(system_));
        if (!amplifies(worth_long_ellipsoids * static_cast<double>(system_.size()))) return;
    }
    consider(ellipsoid_gain(system_, effort == Effort::full ? tuning_sweeps : 0));
    if (system_.ticks && *system_.ticks <= short_horizon && effort == Effort::full)
        focus_ellipsoids();
}

/// Ellipsoids tuned for one error alone bound it a little better, which may save a bit.
void Widths::focus_ellipsoids() {
    const double goal = std::ceil(uniform_bits()) - 1;
    if (system_.size() > most_focused_neurons || uniform_bits() > goal + focus_gain) return;
    for (int i = 0; i < most_focuses && uniform_bits() > goal; ++i) {
        const std::size_t place = hardest();
        ErrorSystem focused = system_;
        std::ranges::fill(focused.tolerances, infinity);
        focused.tolerances[place] = system_.tolerances[place];
        consider(ellipsoid_gain(focused, tuning_sweeps));
        if (std::log2(focused.excess(errors_)) > goal) return;
    }
}

void Widths::consider(std::optional<Gain> gain) {
    if (!gain) return;
    const Numbers errors = gain->errors(system_.noise);
    used_.clear();
    for (std::size_t i = 0; i < errors.size(); ++i) {
        if (errors[i] < 0.99 * errors_[i]) {
            errors_[i] = errors[i];
            best_[i] = gains_.size();
        }
        if (std::isfinite(system_.tolerances[i]) && std::ranges::count(used_, best_[i]) == 0) {
            used_.push_back(best_[i]);
        }
    }
    gains_.push_back(std::move(*gain));
}

double Widths::uniform_bits() const {
    return std::log2(std::max(1.0, system_.excess(errors_)));
}

std::size_t Widths::hardest() const {
    std::size_t hardest = 0;
    double worst = -1;
    for (std::size_t i = 0; i < errors_.size(); ++i) {
        if (std::isinf(system_.tolerances[i])) continue;
        const double excess = errors_[i] / system_.tolerances[i];
        if (excess > worst) hardest = i;
        worst = std::max(worst, excess);
    }
    return hardest;
}

Numbers Widths::noise(const std::vector<Bits>& bits) const {
    Numbers noise = system_.noise;
    for (std::size_t i = 0; i < noise.size(); ++i) {
        noise[i] = std::ldexp(noise[i], -static_cast<int>(bits[i]));
    }
    return noise;
}

Numbers Widths::errors(const Numbers& noise) const {
    Numbers least(noise.size(), infinity);
    for (const std::size_t gain : used_) {
        const Numbers errors = gains_[gain].errors(noise);
        for (std::size_t i = 0; i < least.size(); ++i) least[i] = std::fmin(least[i], errors[i]);
    }
    return least;
}

bool Widths::suffices(const std::vector<Bits>& bits) const {
    return system_.excess(errors(noise(bits))) <= 1;
}

Numbers Widths::influence(const Numbers& weights) const {
    Numbers total(system_.size());
    for (const std::size_t gain : used_) {
        Numbers own(total.size());
        for (std::size_t i = 0; i < total.size(); ++i) own[i] = best_[i] == gain ? weights[i] : 0;
        const Numbers part = gains_[gain].influence(own);
        for (std::size_t i = 0; i < total.size(); ++i) total[i] += part[i];
    }
    return total;
}

/// Each neuron's part in the errors, scaled to stay finite: near 1 for a neuron of full width.
Numbers Widths::shares() const {
    const double scale = std::exp2(-uniform_bits());
    Numbers weights(system_.size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = scale / system_.tolerances[i];
    Numbers parts = influence(weights);
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] *= system_.noise[i];
    return parts;
}

std::optional<std::vector<Bits>> Widths::choose() const {
    const double needed = uniform_bits();
    if (needed > max_error_plan_bits) return std::nullopt;
    auto widest = static_cast<Bits>(std::ceil(needed));
    std::vector<Bits> chosen(system_.size(), widest);
    if (!suffices(chosen)) {
        std::ranges::fill(chosen, ++widest);
        if (widest > max_error_plan_bits || !suffices(chosen)) return std::nullopt;
    }
    // Below the widest, every neuron gets the bits that make its share of the error the same.
    const Numbers parts = shares();
    const double spread = std::log2(static_cast<double>(chosen.size()) + 1);
    double low = -spread;
    double high = spread + 8;
    for (int i = 0; i < halvings; ++i) {
        const double extra = (low + high) / 2;
        std::vector<Bits> bits(chosen.size());
        for (std::size_t j = 0; j < bits.size(); ++j) {
            const double wanted = std::ceil(needed + std::log2(parts[j]) + extra);
            bits[j] = std::lround(std::fmax(0, std::fmin(wanted, static_cast<double>(widest))));
        }
        const bool enough = bits == chosen || suffices(bits);
        (enough ? high : low) = extra;
        if (enough) chosen = std::move(bits);
    }
    return chosen;
}

}  // namespace satlin::error_bounds
