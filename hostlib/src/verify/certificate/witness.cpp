// Searches for a witness, from the cheapest methods to the most costly. Nothing here is trusted:
// each step is taken by the verifier's own code, and the verifier then reads the whole certificate.

#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "verify/certificate/certificate.hpp"
#include "verify/certificate/search.hpp"

namespace satlin {
namespace certificates {
namespace {

constexpr int most_tolerance_rounds = 8;

/// While this lives, the search and the verifier report progress and keep to the limits.
class Watch {
public:
    explicit Watch(const CheckLimits& limits) {
        verifier::on_work = [this, &limits] {
            // A report takes longer than the smallest steps of work.
            if (calls_++ % 16 != 0) return;
            const bool is_late = limits.expired();
            report_progress("proving the certificate");
            if (is_late) {
                throw LimitError(
                    "no certificate was written, since the time limit was reached before a witness "
                    "was found and verified");
            }
        };
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { verifier::on_work = nullptr; }

private:
    std::uint64_t calls_ = 0;
};

class Prover {
public:
    Prover(Json& certificate, const Json& layers)
        : witness_(certificate["witness"]), claim_(certificate), layers_(layers) {}

    /// Fills in the witness, or throws Refusal.
    void prove(Effort effort, bool has_two_parts) {
        if (effort != std::exchange(effort_, effort) || ranges_.empty()) find_ranges();
        witness_.erase("sample_errors");
        of_samples_.assign(claim_.source.states(), 0);
        if (has_two_parts) {
            const Difference samples = claim_.sample_difference(ranges_);
            const Search search = find_errors(samples, 1.0 / 16, Box(ranges_.size()));
            witness_["sample_errors"] = search.steps;
            of_samples_ = claim_.state_errors(samples, search.known);
        }
        Box tolerances(ranges_.size());
        for (std::size_t i = 0; i < ranges_.size() && claim_.source.has_products(); ++i) {
            const Interval part = linear_part(claim_, i);
            const Upper slack = part.high.is_finite() ? part.width().shifted(-6) : 1 << 20;
            tolerances[i] = tolerance_for(i, slack, 2 * slack);
        }
        witness_["errors"] = Json::array();
        for (int round = 0; round < most_tolerance_rounds; ++round) {
            witness_["tolerances"] = box_fields(tolerances);
            tolerances = verifier::box_of(witness_, "tolerances", ranges_.size());
            const Difference difference = claim_.difference(ranges_, tolerances, !has_two_parts);
            const Search search = find_errors(difference, 1, tolerances, witness_["errors"]);
            witness_["errors"] = search.steps;
            claim_.conclude(ranges_, state_errors(difference, search.known));
            if (verifier::holds(tolerances, search.known)) return;
            for (std::size_t i = 0; i < ranges_.size(); ++i) {
                const Upper error = search.known[i].magnitude();
                if (round == 0 || !tolerances[i].holds(search.known[i]))
                    tolerances[i] = tolerance_for(i, error, 2 * error);
            }
        }
        throw Refusal("the errors do not settle within any tolerances");
    }

private:
    /// The tolerance `generous`, or a smaller one above `error` that keeps the sum from crossing a
    /// clamp, so that its slope is known.
    Interval tolerance_for(std::size_t node, Upper error, Upper generous) const {
        const Interval part = linear_part(claim_, node);
        if (!part.high.is_finite()) return Interval::within(generous);
        const auto [low, high] = ranges_[node];
        for (const Upper margin :
             {low - part.low, part.high - high, low - part.high, part.low - high}) {
            const Upper room = margin - margin.shifted(-20);
            if (room > error) generous = std::min(generous, room);
        }
        return Interval::within(generous);
    }

    /// Whether the datapath clamps no sum that the source does not, and each constant is one.
    bool fit(const Box& sums) const {
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const verifier::Node& node = claim_.source.nodes[i];
            if (!sums[i].magnitude().is_finite()) return false;
            if (!claim_.clamps(i)) continue;
            const verifier::Meaning& own = claim_.meanings[i];
            const Interval held{Interval::around(own.offset).low,
                                Interval::around(own.offset + own.scale).high};
            if (!held.holds(node.value(sums[i]))) return false;
        }
        return true;
    }

    void find_ranges() {
        Search search(claim_, ranges_, nullptr);
        const bool is_quick = effort_ == Effort::quick;
        const auto goes_on = [&] { return !is_quick || !fit(search.known); };
        search.follow_intervals(false);
        if (!claim_.source.has_products()) {
            if (goes_on() && claim_.ticks && claim_.ticks <= 128U) search.substitute(0);
            if (goes_on()) search.sum_responses(effort_);
            // Tuning is slow, and only narrows what a model's scalings were fitted to.
            for (const int tunings : {3, 12, 48})
                if (!fit(search.known) || (effort_ == Effort::utmost && tunings == 12))
                    search.substitute(tunings);
        }
        if (goes_on()) search.follow_intervals(true);
        if (!fit(search.known) && !is_quick && !claim_.source.has_products()) {
            const Box centres = search.starting_sums();
            std::vector<double> goals(centres.size());
            for (std::size_t i = 0; i < goals.size(); ++i) {
                const Interval part = linear_part(claim_, i);
                if (part.high.is_finite()) goals[i] = (part.high - centres[i].low).roughly() / 2;
            }
            search.fit_ellipsoids(true, goals);
            if (!fit(search.known) && claim_.ticks) search.fit_ellipsoids(false, goals);
            search.follow_intervals(false);
            search.sum_responses(effort_);
        }
        verifier::require(search.is_bounded(), "no range is found for the source's values");
        ranges_ = search.known;
        witness_["ranges"] = search.steps;
    }

    std::vector<Upper> state_errors(const Difference& difference, const Box& errors) const {
        std::vector<Upper> all = claim_.state_errors(difference, errors);
        for (std::size_t i = 0; i < all.size(); ++i) all[i] += of_samples_[i];
        return all;
    }

    /// By node: the error that the sum of an output may have, if it is not yet within that.
    std::vector<double> unmet_goals(const Difference& difference, const Search& search,
                                    double share) const {
        std::vector<double> goals(ranges_.size());
        for (std::size_t state = 0; state < claim_.source.states(); ++state) {
            const std::size_t node = claim_.source.next_node(state);
            const std::optional<Rational> allowed = claim_.allowance(state);
            if (!allowed) continue;
            const verifier::Node& own = difference.errors.nodes[node];
            const Rational left = share * *allowed - of_samples_[state].exact();
            if (own.value(search.known[node]).magnitude().exact() > left)
                goals[node] = std::max(left.get_d() - own.offset.high.roughly(), 1e-300);
        }
        return goals;
    }

    /// Aims for this share of the bound, and first tries the steps of an earlier search.
    Search find_errors(const Difference& difference, double share, const Box& tolerances,
                       const Json& earlier = {}) const {
        Search search(claim_, ranges_, &difference);
        for (const Json& step : earlier) search.attempt(step);
        std::vector<double> goals;
        const auto is_unmet = [&] {
            goals = unmet_goals(difference, search, share);
            return std::ranges::max(goals) > 0;
        };
        const bool has_products = claim_.source.has_products();
        const bool is_curved = std::ranges::any_of(
            difference.errors.nodes, [](const auto& node) { return node.slope.radius() > 0; });
        const bool is_long = !claim_.ticks || *claim_.ticks > 32;
        const auto is_loose = [&] {
            return is_unmet() || !verifier::holds(tolerances, search.known);
        };
        if (is_loose()) search.follow_intervals(false);
        if (!has_products && is_loose()) search.sum_responses(effort_);
        if (is_unmet()) search.follow_intervals(true);
        if (is_long && is_unmet()) search.fit_ellipsoids(true, goals);
        if (is_curved && is_unmet()) search.fit_ellipsoids(false, goals);
        if ((is_curved || has_products) && is_unmet()) search.follow_forms(layers_);
        // Ellipsoids tuned for one output bound it better.
        for (std::size_t node = 0; is_curved && node < ranges_.size() && effort_ != Effort::quick;
             ++node) {
            if (!is_unmet() || goals[node] == 0) continue;
            std::vector<double> own(goals.size());
            own[node] = goals[node];
            search.fit_ellipsoids(!claim_.ticks || *claim_.ticks > most_ellipsoids, own, 0.25);
            if (is_unmet() && goals[node] > 0) break;
        }
        return search;
    }

    Json& witness_;
    const Claim claim_;
    const Json& layers_;
    Effort effort_ = Effort::quick;
    Box ranges_;
    /// By state: the error from rounding the samples, if that is bounded separately.
    std::vector<Upper> of_samples_;
};

}  // namespace
}  // namespace certificates

Json make_certificate(const Net& net, const ModelNet* model, const Datapath& datapath,
                      const Guarantee& guarantee, const CheckLimits& limits) try {
    using certificates::Effort;
    const certificates::Watch watch(limits);
    Json layers;
    Json certificate = certificates::statement_of(net, model, datapath, guarantee, layers);
    certificates::Prover prover(certificate, layers);
    std::vector<std::pair<Effort, bool>> attempts{
        {Effort::quick, false}, {Effort::thorough, false}, {Effort::utmost, false}};
    if (model != nullptr && !model->ports.has_declared_grid)
        attempts.emplace_back(Effort::utmost, true);
    for (std::size_t i = 0;; ++i) {
        try {
            prover.prove(attempts[i].first, attempts[i].second);
            break;
        } catch (const verifier::Refusal&) {
            if (i + 1 == attempts.size()) throw;
        }
    }
    verifier::verify(certificate);
    return certificate;
} catch (const verifier::Refusal& refusal) {
    throw LimitError(
        "no certificate was written, since the search found no witness that the verifier accepts "
        "({}); the guarantee rests on satlin's own analysis alone",
        refusal.what());
}

}  // namespace satlin
