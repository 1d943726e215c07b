#pragma once

#include "satlin/precision/guarantee.hpp"
#include "verify/certificate/boxes.hpp"
#include "verify/certificate/multipliers.hpp"

namespace satlin::certificates {

using verifier::Box;
using verifier::Claim;
using verifier::Difference;
using verifier::Interval;
using verifier::Refusal;
using verifier::Upper;

/// In multiplications of intervals.
inline constexpr double interval_work = 1e8;
inline constexpr double walking_work = 1e7;
inline constexpr double substitution_work = 4e9;
inline constexpr double forms_work = 2e10;
/// In multiplications of doubles.
inline constexpr double ellipsoid_work = 1e10;
inline constexpr std::uint64_t most_ellipsoids = 2048;
inline constexpr std::size_t most_doubled_states = 64;

/// How hard to look. A first attempt stops as soon as the ranges fit the datapath's scalings.
enum class Effort : std::uint8_t { quick, thorough, utmost };

/// The sums, in the user's units, that the datapath's counterpart of this node does not clamp.
inline Interval linear_part(const Claim& claim, std::size_t node) {
    const verifier::Meaning& meaning = claim.meanings[node];
    const verifier::Node& own = claim.source.nodes[node];
    if (own.kind != verifier::Kind::sum || !meaning.signal || own.terms.empty())
        return verifier::anything();
    return {Interval::around(meaning.offset).high,
            Interval::around(meaning.offset + meaning.scale).low};
}

/// Collects steps of a witness that bound the source's sums or, given a Difference, their errors.
class Search {
public:
    Search(const Claim& claim, const Box& ranges, const Difference* difference)
        : known(difference != nullptr ? difference->known
                                      : Box(claim.source.nodes.size(), verifier::anything())),
          claim_(claim),
          ranges_(ranges),
          difference_(difference),
          graph_(difference != nullptr ? difference->errors : claim.source),
          stops_(known.size(), verifier::anything()),
          horizon_(claim.ticks ? static_cast<double>(*claim.ticks) : HUGE_VAL) {
        for (std::size_t i = 0; i < known.size() && difference == nullptr; ++i)
            stops_[i] = linear_part(claim, i);
    }

    /// Keeps the step if it is accepted and narrows something.
    void attempt(const Json& step) {
        if (step.is_null()) return;
        const Box before = known;
        try {
            verifier::narrow(claim_, ranges_, difference_, step, known);
        } catch (const Refusal&) {
            return;
        }
        if (known != before) steps.push_back(step);
    }

    bool is_bounded() const { return known.back().magnitude().is_finite(); }

    /// Follows intervals for the first ticks, and covers the rest by an invariant box. With
    /// `is_thorough` it follows every tick, unless the other way already did.
    void follow_intervals(bool is_thorough) {
        const bool propagates = difference_ != nullptr && claim_.source.has_products();
        const double affordable = interval_work / graph_.work();
        // A delay line settles only once it is full.
        const double to_fill = std::min(static_cast<double>(graph_.states() + 1), 8 * affordable);
        const double first =
            std::min(horizon_, std::max(std::clamp(affordable, 16.0, 512.0), to_fill));
        if (is_thorough && (horizon_ == first || horizon_ > affordable)) return;
        const auto ticks = static_cast<std::uint64_t>(is_thorough ? horizon_ : first);
        Json step{{"method", propagates ? "propagation" : "intervals"}, {"ticks", ticks}};
        if (ticks != claim_.ticks) {
            const std::optional<Box> later = later_states(step);
            if (!later) return;
            step["states"] = box_fields(*later);
        }
        attempt(step);
    }

    void follow_forms(const Json& layers) {
        const double signals = static_cast<double>(graph_.signals());
        if (horizon_ * horizon_ * graph_.work() * signals > forms_work) return;
        attempt(
            {{"method", "propagation"}, {"ticks", claim_.ticks.value_or(0)}, {"layers", layers}});
    }

    void substitute(int tunings) {
        const double pass = horizon_ * horizon_ * graph_.work() * static_cast<double>(known.size());
        if (pass * (tunings + 1) <= substitution_work)
            attempt({{"method", "substitution"}, {"tunings", tunings}});
    }

    /// Sums impulse responses term by term or, if they are too long, in blocks that double.
    void sum_responses(Effort effort) try {
        const double each = graph_.work() * static_cast<double>(known.size());
        const bool is_quick = effort == Effort::quick;
        const double terms = (effort == Effort::utmost ? 40 : 1) * walking_work / each;
        Json step{{"method", "peak gain"}, {"terms", std::lround(std::max(terms, 64.0))}};
        const Box start = graph_.evaluate(graph_.start, known).sums;
        if (std::min(64.0, horizon_) * each > substitution_work) return;
        bool is_cut_short = false;
        const auto image = [&](Box box) {
            for (std::size_t i = 0; i < box.size(); ++i) box[i] = meet(box[i], known[i]);
            verifier::Response found = verifier::response(graph_, claim_.ticks, box, step);
            is_cut_short = found.is_cut_short;
            for (std::size_t i = 0; i < box.size(); ++i) box[i] = meet(found.sums[i], known[i]);
            // A later round would take as long, and end as this one did.
            verifier::require(!is_cut_short || !may_double(step), "the response is too long");
            return box;
        };
        std::optional<Box> box = invariant_box(start, image, stops_, rounds_for(each));
        if (!box && is_cut_short && may_double(step)) {
            step = {{"method", "peak gain"},
                    {"splits", is_quick ? 3 : 6},
                    {"places", is_quick ? 448 : 2048}};
            box = invariant_box(start, image, stops_, 8);
        }
        if (!box) return;
        step["sums"] = box_fields(*box);
        attempt(step);
    } catch (const Refusal&) {
        return;
    }

    /// For the source, these bound the sums' distances from where they start.
    void fit_ellipsoids(bool is_steady, const std::vector<double>& goals, double share = 1) {
        if (claim_.source.has_products()) return;
        const Box centres = difference_ != nullptr ? Box{} : starting_sums();
        const verifier::Graph sectors =
            centres.empty() ? graph_ : verifier::distances_from(graph_, known, centres);
        const double work = tuning_work(sectors) * (is_steady ? 1 : horizon_);
        if (work > 20 * ellipsoid_work || (!is_steady && horizon_ > most_ellipsoids)) return;
        const double allowed = std::max(share * ellipsoid_work, 8 * work);
        Json step = is_steady ? tuned_lyapunov(sectors, claim_.ticks, goals, allowed)
                              : tuned_ellipsoids(sectors, claim_.ticks.value_or(0), goals, allowed);
        if (!step.is_null() && !centres.empty()) step["centres"] = box_fields(centres);
        attempt(step);
    }

    /// A state's unit is centred on the initial value, and any other on what follows from those.
    Box starting_sums() const {
        Box centres = graph_.evaluate(graph_.start, known).sums;
        for (std::size_t state = 0; state < graph_.states(); ++state) {
            const std::size_t next = graph_.next_node(state);
            const std::vector<verifier::Term>& terms = graph_.nodes[next].terms;
            centres[next] = graph_.start[state];
            if (terms.size() == 1 && terms[0].weight == 1 && terms[0].signal >= graph_.states())
                centres[terms[0].signal - graph_.states()] = graph_.start[state];
        }
        for (Interval& centre : centres) centre = Upper::above(centre.middle().roughly());
        return centres;
    }

    Box known;
    Json steps = Json::array();

private:
    bool may_double(const Json& step) const {
        return step.contains("terms") && graph_.states() <= most_doubled_states;
    }
    static int rounds_for(double each) {
        return static_cast<int>(std::clamp(3e6 / each, 12.0, 150.0));
    }

    /// A box of states for the ticks that the step does not follow.
    std::optional<Box> later_states(const Json& step) const try {
        verifier::Stepper stepper(claim_, ranges_, difference_, known, step);
        Box stops(stops_.end() - std::ssize(graph_.start), stops_.end());
        stops.resize(stepper.state.size(), verifier::anything());
        return invariant_box(
            stepper.state, [&](const Box& box) { return stepper.next(box); }, stops,
            300 + static_cast<int>(graph_.states()));
    } catch (const Refusal&) {
        return std::nullopt;
    }

    const Claim& claim_;
    const Box& ranges_;
    const Difference* difference_;
    const verifier::Graph& graph_;
    Box stops_;
    double horizon_;
};

}  // namespace satlin::certificates
