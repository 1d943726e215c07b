// Measures what each method of bounding errors wins over the best of the others, on seeded nets.
// Usage: error_methods [NETS]

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/error/design.hpp"
#include "analysis/error_plan.hpp"
#include "support/error_trials.hpp"

namespace {

using namespace satlin;
using namespace error_bounds;

constexpr std::array names{"magnitudes", "peak gain and affine forms", "ellipsoids",
                           "Lyapunov function"};
constexpr int tuning_sweeps = 200;

/// By method: the bits that every neuron would need if there were no other.
std::array<double, names.size()> bits_by_method(const ErrorSystem& system) {
    const auto bits = [&](const std::optional<Gain>& gain) {
        const double needed =
            gain ? std::log2(system.excess(gain->errors(system.noise))) : infinity;
        return needed <= max_error_plan_bits ? std::max(needed, 0.0) : infinity;
    };
    return {bits(magnitude_gain(system)), bits(affine_gain(system)),
            bits(ellipsoid_gain(system, tuning_sweeps)), bits(lyapunov_gain(system))};
}

struct Wins {
    std::size_t alone = 0;
    /// Where another method has a bound too.
    std::vector<double> bits_saved;
};

}  // namespace

int main(int argc, char** argv) {
    const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 600;
    std::array<Wins, names.size()> wins;
    for (std::size_t seed = 0; seed < count; ++seed) {
        const testing::ErrorTrial trial = testing::run_error_trial(seed);
        if (!trial.plan) continue;
        const FlatRows rows(trial.source);
        const Survey survey(rows, trial.budget);
        const auto design = best_design(survey, below(*trial.budget.error), Effort::quick);
        if (design->system.size() == 0) continue;
        auto bits = bits_by_method(design->system);
        const auto best = std::ranges::min_element(bits);
        const double least = std::exchange(*best, infinity);
        const double saved = std::ranges::min(bits) - least;
        if (!(saved >= 1)) continue;
        Wins& own = wins[best - bits.begin()];
        if (std::isinf(saved)) {
            ++own.alone;
        } else {
            own.bits_saved.push_back(saved);
        }
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::vector<double>& saved = wins[i].bits_saved;
        fmt::print(
            "{}: the only bound for {} of {} nets; saves a bit or more on {}, and at most {:.0f}\n",
            names[i], wins[i].alone, count, saved.size(),
            saved.empty() ? 0 : std::ranges::max(saved));
    }
}
