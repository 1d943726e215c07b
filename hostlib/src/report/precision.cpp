// Fraction bits against time and input length: what is proved to be enough, beside what a run
// needs.

#include <algorithm>

#include "analysis/describe.hpp"
#include "analysis/resize.hpp"
#include "report/sections.hpp"
#include "satlin/support/error.hpp"

namespace satlin::page {
namespace {

using Points = decltype(Series::points);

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

/// The plan that the study's budget gives for another horizon.
Bits bits_for(const Study& study, std::uint64_t ticks) {
    if (study.plan.exact && study.plan.graph)
        return widest_fraction_bits(with_ticks(study.plan, ticks));
    Budget budget = study.subject.budget;
    budget.cells.reset();
    budget.ticks = ticks;
    if (study.plan.exact) budget.error.reset();
    return widest_fraction_bits(make_plan(study.subject.net, budget));
}

/// A tick adds at most a digit to a proved stack, so one plan gives the whole line.
Points linear_growth(const Study& study, const std::vector<std::uint64_t>& horizons) {
    Bits step = 0;
    for (const NeuronPlan& neuron : study.plan.neurons) step = std::max(step, neuron.growth_bits);
    const Bits first = step > 0 ? bits_for(study, 1) : widest_fraction_bits(study.plan);
    Points points;
    for (const std::uint64_t ticks : horizons)
        points.emplace_back(ticks, first + step * (ticks - 1));
    return points;
}

Points planned_growth(const Study& study, const std::vector<std::uint64_t>& horizons) {
    const CheckLimits limits = study.measuring_time();
    Points points;
    for (const std::uint64_t ticks : horizons) {
        if (points.size() >= 2 && limits.expired()) break;
        try {
            points.emplace_back(ticks, bits_for(study, ticks));
        } catch (const Error&) {
            // Nothing is proved for this horizon, so it has no point.
        }
    }
    return points;
}

Series proved_series(const Study& study, std::uint64_t last) {
    Series proved{"Proved enough for that many ticks", "proved"};
    const Plan& plan = study.plan;
    if (!study.guarantee.bound || some_grow(plan, Growth::capped)) return proved;
    const std::vector<std::uint64_t> horizons = horizons_up_to(std::min(last, max_cells));
    proved.points = plan.exact && !some_grow(plan, Growth::per_tick)
                        ? linear_growth(study, horizons)
                        : planned_growth(study, horizons);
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

Chart length_chart(const std::vector<CurvePoint>& curve) {
    Series proved{"Proved for the cells used", "proved"};
    Series exact{"To be exact", "searched"};
    Series decides{"To give the same answers", "measured"};
    std::size_t words = 0;
    std::size_t unanswered = 0;
    for (const CurvePoint& point : curve) {
        unanswered += point.unanswered;
        if (point.words == 0) continue;
        words += point.words;
        decides.points.emplace_back(point.length, point.bits);
        if (point.exact_bits) exact.points.emplace_back(point.length, *point.exact_bits);
        if (point.proved_bits) proved.points.emplace_back(point.length, *point.proved_bits);
    }
    std::string note = fmt::format("Measured on {} words, with every neuron truncated.", words);
    if (unanswered > 0) note += fmt::format(" Another {} got no answer in time.", unanswered);
    return {"Fraction bits by input length", "letters", "bits", {proved, exact, decides}, note};
}

}  // namespace

json precision_section(const Study& study, const std::map<std::uint64_t, Bits>& measured) {
    const Plan& plan = study.plan;
    const std::uint64_t reached =
        measured.empty() ? study.recording.length : measured.rbegin()->first;
    const std::uint64_t last =
        std::max<std::uint64_t>(std::min(reached, plan.ticks.value_or(for_ever)), 1);
    const double built = widest_fraction_bits(plan);
    json charts = json::array({Chart{
        "Fraction bits of the widest neuron",
        "ticks",
        "bits",
        {proved_series(study, last),
         {"This plan", "built", {{1, built}, {last, built}}},
         measured_series(plan, measured)},
        plan.exact ? "Measured on the exact values at the ticks that the slider has."
                   : "Measured by running the rounded weights with every neuron rounded to the "
                     "same bits, and seeing how long the outputs stay within the error allowed."}});
    if (!study.options.curve.empty()) charts.push_back(length_chart(study.options.curve));
    return charts;
}

}  // namespace satlin::page
