#include "verify/certificate/boxes.hpp"

namespace satlin::certificates {
namespace {

using verifier::Box;
using verifier::Upper;

Upper double_above(Upper value) {
    verifier::require(abs(value) < Upper(1, 1000), "a bound grows without limit");
    const std::int64_t place = std::max<std::int64_t>(value.order() - 52, -1000);
    return {value.ceiling(place), place};
}

/// A box as upper bounds alone: each low end negated, and then the high end.
using Ends = std::vector<Upper>;

Ends ends_of(const Box& box) {
    Ends ends;
    for (const verifier::Interval& span : box) ends.insert(ends.end(), {-span.low, span.high});
    return ends;
}

Box box_of(const Ends& ends) {
    Box box;
    for (std::size_t i = 0; i < ends.size(); i += 2) box.emplace_back(-ends[i], ends[i + 1]);
    return box;
}

}  // namespace

std::optional<Box> invariant_box(const Box& start, const std::function<Box(const Box&)>& image,
                                 const Box& stops, int rounds) try {
    const auto next_of = [&](const Ends& ends) {
        Box next = image(box_of(ends));
        verifier::include(next, start);
        return ends_of(next);
    };
    const auto is_within = [](const Ends& inner, const Ends& outer) {
        return std::ranges::equal(inner, outer, std::less_equal());
    };
    const Ends limits = ends_of(stops);
    Ends ends = ends_of(start);
    std::ranges::transform(ends, ends.begin(), double_above);
    Ends next = next_of(ends);
    std::vector<int> rises(ends.size());
    int round = 0;
    for (; !is_within(next, ends); next = next_of(ends)) {
        if (++round > rounds) return std::nullopt;
        for (std::size_t i = 0; i < ends.size(); ++i) {
            if (next[i] <= ends[i]) continue;
            // Gently at first, which overshoots a slow approach to a limit by little.
            const double overshoot = std::exp2(rises[i] / 6.0 + 4 * std::max(0, rises[i] - 96)) - 1;
            if (++rises[i] > 200) return std::nullopt;
            Upper raised = next[i] + Upper::above(overshoot) * (next[i] - ends[i]) +
                           abs(next[i] + next[i ^ 1]).shifted(-24);
            if (next[i] <= limits[i]) raised = std::min(raised, limits[i]);
            ends[i] = double_above(raised);
        }
    }
    // Steps towards the image grow for as long as the box stays invariant.
    std::int64_t stride = 0;
    for (int left = round > 3 ? std::min(rounds, 60) : 0; left > 0 && stride >= 0; --left) {
        Ends trial = ends;
        for (std::size_t i = 0; i < ends.size(); ++i)
            trial[i] = double_above(ends[i] + (next[i] - ends[i]).shifted(stride));
        const Ends after = verifier::holds(box_of(trial), start) ? next_of(trial) : ends;
        if (trial == ends) break;
        if (!is_within(after, trial)) {
            stride = stride > 0 ? stride / 2 : -1;
            continue;
        }
        ends = trial, next = after, ++stride;
    }
    return box_of(ends);
} catch (const verifier::Refusal&) {
    return std::nullopt;
}

verifier::Json box_fields(const Box& box) {
    verifier::Json fields = verifier::Json::array();
    for (const verifier::Interval& span : box)
        fields.push_back({-double_above(-span.low).roughly(), double_above(span.high).roughly()});
    return fields;
}

}  // namespace satlin::certificates
