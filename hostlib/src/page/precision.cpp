// Fraction bits against time: what is proved to be enough, beside what a run needs.

#include <algorithm>

#include "page/sections.hpp"
#include "satlin/precision/describe.hpp"
#include "satlin/support/error.hpp"

namespace satlin::page {
namespace {

/// The ends first and then ever finer, so that a few of them already give the curve's shape.
std::vector<std::uint64_t> horizons_up_to(std::uint64_t last) {
    std::vector<std::uint64_t> horizons{last};
    for (const int gap : {16, 8, 4, 2, 1}) {
        for (int power = 0; power < 63 && std::uint64_t{1} << power < last; power += gap) {
            const std::uint64_t ticks = std::uint64_t{1} << power;
            if (std::ranges::find(horizons, ticks) == horizons.end()) horizons.push_back(ticks);
        }
    }
    return horizons;
}

/// Each point is a plan of its own, for that horizon.
Series proved_series(const Study& study, std::uint64_t last) {
    Series proved{"Proved enough for that many ticks", "proved"};
    const Plan& plan = study.plan;
    if (study.subject.is_calibrated || some_grow(plan, Growth::capped)) return proved;
    const bool is_constant =
        plan.exact && !some_grow(plan, Growth::per_cell) && !some_grow(plan, Growth::per_tick);
    const CheckLimits limits = study.measuring_time();
    Budget budget = study.subject.budget;
    budget.cells.reset();
    if (plan.exact) budget.error.reset();
    for (const std::uint64_t ticks : horizons_up_to(std::min(last, max_cells))) {
        if (!proved.points.empty() && limits.expired()) break;
        budget.ticks = ticks;
        try {
            proved.points.emplace_back(
                ticks, is_constant ? most_fraction_bits(plan)
                                   : most_fraction_bits(make_plan(study.subject.net, budget)));
        } catch (const Error&) {
            // Nothing is proved for this horizon, so it has no point.
        }
    }
    std::ranges::sort(proved.points);
    return proved;
}

Series measured_series(const Plan& plan, const std::map<std::uint64_t, Bits>& measured) {
    Series series{plan.exact ? "Most used so far in this run" : "Fewest that do for this run",
                  "measured"};
    Bits most = 0;
    for (const auto& [tick, bits] : measured) {
        most = std::max(most, bits);
        if (tick > 0) series.points.emplace_back(tick, most);
    }
    return series;
}

}  // namespace

json precision_section(const Study& study, const std::map<std::uint64_t, Bits>& measured) {
    const Plan& plan = study.plan;
    const std::uint64_t reached =
        measured.empty() ? study.recording.length : measured.rbegin()->first;
    const std::uint64_t last =
        std::max<std::uint64_t>(std::min(reached, plan.ticks.value_or(for_ever)), 1);
    const double built = most_fraction_bits(plan);
    return json::array({Chart{
        "Fraction bits of the widest neuron",
        "ticks",
        "bits",
        {proved_series(study, last),
         {"This plan", "built", {{1, built}, {last, built}}},
         measured_series(plan, measured)},
        plan.exact ? "Measured on the exact values at the ticks that the slider has."
                   : "Measured by running the rounded weights with every neuron truncated to the "
                     "same bits, and seeing how long the outputs stay within the error allowed."}});
}

}  // namespace satlin::page
