// The proof as a whole. First the source's ranges are proved. Then each error is assumed to keep
// within a tolerance, which gives the slopes and the noise. A node's error depends only on earlier
// nodes and ticks, so if the bounds that follow are within the tolerances, they hold by induction.
//
// A node is an input, a unit or a state's next value, in that order. The witness has these fields:
//
//   pairs          For each unit and next value, the datapath's `signal` that stands for it, with
//                  an `offset` and a `scale`; or only an `offset`, for a constant. The registers'
//                  next values are numbered after the lets.
//   ranges         Steps that bound the sums of the source's nodes. Each narrows those before it.
//   tolerances     For each node, the interval that the error of its sum is assumed to keep in.
//   errors         Steps that bound those errors.
//   sample_errors  If present, steps that bound the effect of rounding the samples, which `errors`
//                  then leaves out.

#include "methods.hpp"

namespace verifier {
namespace {

/// Some ticks are followed one by one. The rest are covered by a box that a tick does not leave.
Box by_stepping(Stepper stepper, Horizon ticks, const Json& step) {
    if (stepper.followed == ticks) return stepper.sums;
    const Box later = box_of(step, "states", stepper.state.size());
    require(holds(later, stepper.state) && holds(later, stepper.next(later)),
            "the states may leave their box");
    return stepper.sums;
}

Box by_peak_gain(const Graph& graph, Horizon ticks, const Box& known, const Json& step) {
    Box assumed = box_of(step, "sums", known.size());
    for (std::size_t i = 0; i < known.size(); ++i) assumed[i] = meet(assumed[i], known[i]);
    Box sums = response(graph, ticks, assumed, step).sums;
    for (std::size_t i = 0; i < known.size(); ++i) sums[i] = meet(sums[i], known[i]);
    require(holds(assumed, sums), "the sums may leave their box");
    return sums;
}

Box by_step(const Claim& claim, const Box& ranges, const Difference* difference, const Json& step,
            const Box& known) {
    const std::string method = step.at("method");
    const bool propagates = difference != nullptr && method == "propagation";
    require(difference == nullptr || propagates || !claim.source.has_products(),
            "only propagation bounds the errors of products");
    if (propagates || method == "intervals")
        return by_stepping({claim, ranges, difference, known, step}, claim.ticks, step);
    const Graph& graph = difference != nullptr ? difference->errors : claim.source;
    if (method == "peak gain") return by_peak_gain(graph, claim.ticks, known, step);
    if (method == "substitution")
        return by_substitution(graph, claim.ticks, known, integer_of(step.at("tunings"), 0, 200));
    require(method == "ellipsoids" || method == "Lyapunov function",
            "the witness has a method that the verifier does not know");
    const auto by_quadratic_form = method == "ellipsoids" ? by_ellipsoids : by_lyapunov;
    if (difference != nullptr) return by_quadratic_form(graph, claim.ticks, step);
    const Box centres = box_of(step, "centres", known.size());
    Box sums = by_quadratic_form(distances_from(graph, known, centres), claim.ticks, step);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += centres[i].low;
    return sums;
}

Box by_steps(const Claim& claim, const Box& ranges, const Difference* difference,
             const Json::array_t& steps) {
    Box known =
        difference != nullptr ? difference->known : Box(claim.source.nodes.size(), anything());
    for (const Json& step : steps) narrow(claim, ranges, difference, step, known);
    for (const Interval& sum : known)
        require(sum.magnitude().is_finite(), "the witness leaves a sum with no bound");
    return known;
}

}  // namespace

Response response(const Graph& graph, Horizon ticks, const Box& assumed, const Json& step) {
    if (!step.contains("splits"))
        return walked_response(graph, ticks, assumed, integer_of(step.at("terms"), 1, INT32_MAX));
    const auto splits = static_cast<int>(integer_of(step.at("splits"), 0, 8));
    const std::int64_t places = integer_of(step.at("places"), 64, 4096);
    if (graph.nodes.front().kind != Kind::sector)
        return doubled_response(graph, ticks, assumed, splits, places);
    // One more tick, before the first, puts the start in as noise.
    const Graph later = from_rest(graph);
    Box wide = assumed;
    for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = hull(wide[i], later.nodes[i].bias);
    return doubled_response(later, ticks, wide, splits, places);
}

void narrow(const Claim& claim, const Box& ranges, const Difference* difference, const Json& step,
            Box& known) {
    const Box sums = by_step(claim, ranges, difference, step, known);
    for (std::size_t i = 0; i < known.size(); ++i) known[i] = meet(sums[i], known[i]);
}

std::string verify(const Json& certificate) {
    const Claim claim(certificate);
    const Json& witness = certificate.at("witness");
    const Box ranges = by_steps(claim, {}, nullptr, list_of(witness, "ranges"));
    const Box tolerances = box_of(witness, "tolerances", ranges.size());
    const bool has_two_parts = witness.contains("sample_errors");
    const Difference difference = claim.difference(ranges, tolerances, !has_two_parts);
    const Box errors = by_steps(claim, ranges, &difference, list_of(witness, "errors"));
    for (std::size_t i = 0; i < errors.size(); ++i)
        require(tolerances[i].holds(hull(errors[i], 0)), "an error may pass its tolerance");
    std::vector<Upper> bounds = claim.state_errors(difference, errors);
    if (has_two_parts) {
        const Difference samples = claim.sample_difference(ranges);
        const std::vector<Upper> more = claim.state_errors(
            samples, by_steps(claim, ranges, &samples, list_of(witness, "sample_errors")));
        for (std::size_t i = 0; i < bounds.size(); ++i) bounds[i] += more[i];
    }
    claim.conclude(ranges, bounds);
    return claim.in_words();
}

}  // namespace verifier
