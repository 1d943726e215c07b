// Bounds the noise of each node. The counterpart of a unit f(s) is g(s' + noise) + more noise,
// where s' is the unit's own sum of the counterparts that it reads, and g is f with the datapath's
// limits. So its error is a slope of g times the error of its sum, plus noise, plus g(s) - f(s).

#include "claim.hpp"

namespace verifier {
namespace {

Range narrower(const Range& known, const Range& other) {
    return {std::clamp(other.low, known.low, known.high),
            std::clamp(other.high, known.low, known.high)};
}

Exact clamped(Exact value, const Limits& limits) {
    if (limits.low) value = std::max(value, *limits.low);
    return limits.high ? std::min(value, *limits.high) : value;
}

/// The most that two clamps differ by, for a sum in the interval.
Exact mismatch(const Limits& own, const Limits& other, const Interval& sums) {
    const Exact low = sums.low.exact();
    const Exact high = clamped(sums.high.exact(), {own.low});
    return abs(clamped(low, {own.low}) - clamped(low, {other.low})) +
           abs(clamped(high, {{}, own.high}) - clamped(high, {{}, other.high}));
}

/// Limits that do to every total in the range what the datapath's do. Where those never act, the
/// source's are taken if they never act either.
Limits acting_limits(const Meaning& meaning, bool clamps, const Range& totals, const Limits& own) {
    Limits made;
    if (own.low && *own.low <= meaning.offset + meaning.scale * totals.low) made.low = own.low;
    if (own.high && *own.high >= meaning.offset + meaning.scale * totals.high) made.high = own.high;
    if (clamps && totals.low < 0) made.low = meaning.offset;
    if (clamps && totals.high > 1) made.high = meaning.offset + meaning.scale;
    require(!made.low || !made.high || *made.low <= *made.high, "a unit's limits do not match");
    return made;
}

Interval noise_of(const Exact& size) {
    return Interval::within(Upper::above(size));
}

/// `sums` holds the sums of both sides, and `errors` the errors of the signals.
void finish(Difference& made, const Box& sums, const Box& errors) {
    made.twin.write_out_products();
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const Node& twin = made.twin.nodes[i];
        Node& own = made.errors.nodes[i];
        own = {.kind = Kind::sector,
               .bias = own.bias,
               .terms = twin.terms,
               .slope = twin.slopes(sums[i]),
               .offset = own.offset};
    }
    made.errors.write_out_products();
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const bool is_product = made.twin.nodes[i].kind == Kind::product;
        const Interval error =
            is_product ? errors[made.twin.states() + i] : made.errors.sum(i, errors);
        made.known.push_back(Interval::within(error.magnitude()));
    }
}

}  // namespace

// The values of the node's counterpart, before any clamp, that stand for sums in the interval.
Range Claim::narrowed(std::size_t node, const Interval& sums) const {
    const Meaning& meaning = meanings[node];
    const std::int64_t places = datapath_.signals[meaning.signal.value_or(0)].fraction;
    const Exact high = floored((sums.high.exact() - meaning.offset) / meaning.scale, places);
    return {std::min<Exact>(high,
                            -floored((meaning.offset - sums.low.exact()) / meaning.scale, places)),
            high};
}

// The one value that a clamp's counterpart has for totals in the interval, if it is the unit's too.
std::optional<Exact> Claim::restored(std::size_t node, const Interval& range,
                                     const Interval& totals) const {
    const Meaning& meaning = meanings[node];
    const auto code = [&](Upper total) {
        return floored(clamped((total.exact() - meaning.offset) / meaning.scale, {0, 1}),
                       datapath_.signals[meaning.signal.value_or(0)].fraction);
    };
    const Exact value = clamped(range.low.exact(), limits[node]);
    if (!clamps(node) || value != clamped(range.high.exact(), limits[node]) ||
        code(totals.low) != code(totals.high) ||
        meaning.offset + meaning.scale * code(totals.low) != value)
        return std::nullopt;
    return code(totals.low);
}

// `signals` holds the datapath's signals, and is narrowed by what the tolerance says of this one.
void Claim::add_noise(std::size_t node, const Interval& range, const Interval& tolerance,
                      std::vector<Range>& signals, Difference& made) const {
    Node& twin = made.twin.nodes[node];
    Node& noise = made.errors.nodes[node];
    const Meaning& meaning = meanings[node];
    if (!meaning.signal) {
        noise.offset =
            Interval::within((twin.value(range) - Interval::around(meaning.offset)).magnitude());
        twin = {Kind::sector};
        return;
    }
    const Datapath::Signal& own = datapath_.signals[*meaning.signal];
    Range& value = signals[*meaning.signal];
    if (twin.kind == Kind::product) {
        const Exact& added = own.total.constant;
        const Exact& scale = values_[source.states() + node].weights.at(*meaning.signal);
        noise.bias = noise_of(abs(scale) * Range{added - own.cut, added}.magnitude());
        const auto [low, high] = product_of(signals[own.operands[0]], signals[own.operands[1]]);
        value = narrower(value, {low + added - own.cut, high + added});
        return;
    }
    // tanh(s) = 2 sigmoid(2s) - 1.
    const bool is_sum = twin.kind == Kind::sum;
    const Exact scale = is_sum ? meaning.scale : Exact(1, twin.kind == Kind::tanh ? 2 : 1);
    Affine change{(is_sum ? meaning.offset : 0) - forms_[node].constant};
    change.add(scale, own.total);
    for (const auto& [read, weight] : forms_[node].weights) change.add(-weight, values_[read]);
    const auto [low, high] = change.range(signals);
    // Cutting may restore a constant. Its error is then that of its total, from the middle of the
    // change.
    if (const auto code =
            restored(node, range, range + tolerance + Interval::around((low + high) / 2))) {
        noise.bias = noise_of((high - low) / 2);
        twin = {.kind = Kind::sector, .terms = twin.terms};
        value = {*code, *code};
        return;
    }
    const Range cut = is_sum ? datapath_.cut_of(own, signals) : Range{};
    noise.bias = noise_of(Range{low - scale * cut.high, high - scale * cut.low}.magnitude());

    Limits acting = limits[node];
    if (is_sum) {
        const auto [least, most] = own.total.range(signals);
        acting = acting_limits(meaning, clamps(node), {floored(least, own.fraction), most}, acting);
        value = narrower(value, narrowed(node, range + tolerance));
    } else {
        const Table& table = datapath_.tables[own.table];
        if (twin.kind == Kind::reciprocal) acting.high = table.end;
        noise.offset = Interval::within(table.error) * Interval::around(meaning.scale);
    }
    // No curve that has limits is steeper than 1.
    noise.offset += noise_of(mismatch(limits[node], acting, range));
    twin.low = acting.low ? Interval::around(*acting.low) : -Upper::infinity();
    twin.high = acting.high ? Interval::around(*acting.high) : Upper::infinity();
}

Difference Claim::difference(const Box& ranges, const Box& tolerances, bool rounds_samples) const {
    Difference made{source, source};
    Box sums = ranges;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += tolerances[i];
    std::vector<Range> signals = datapath_.ranges;
    std::vector<bool> may_wrap(datapath_.registers, true);
    for (std::size_t state = 0; state < source.states(); ++state) {
        Exact first = values_[state].constant;
        for (const auto& [held, scale] : values_[state].weights) {
            const Exact& init = datapath_.signals[held].total.constant;
            first += scale * init;
            const std::size_t next = source.next_node(state);
            // A constant that is restored is the unit's own value.
            const Interval either = hull(sums[next], source.nodes[next].value(ranges[next]));
            const auto [low, high] = narrower({0, 1}, narrowed(next, either));
            if (high > datapath_.ranges[held].high) continue;
            may_wrap[held] = false;
            signals[held] = narrower(signals[held], {std::min(low, init), std::max(high, init)});
        }
        made.errors.start[state] = Interval::around(first - inits_[state]);
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const bool is_input = i < sample_noise_.size();
        made.errors.nodes[i].bias = is_input && rounds_samples ? noise_of(sample_noise_[i]) : 0;
        if (!is_input) add_noise(i, ranges[i], tolerances[i], signals, made);
    }
    for (std::size_t held = 0; held < may_wrap.size(); ++held) {
        const Datapath::Signal& next = datapath_.signals[datapath_.next_of(held)];
        const Exact& most = datapath_.ranges[held].high;
        require(!may_wrap[held] || most == 1 ||
                    floored(next.total.range(signals).high, next.fraction) <= most,
                "a register may overflow its width");
    }
    Box errors = source.always(ranges).values;
    for (std::size_t i = 0; i < errors.size(); ++i) {
        const auto [low, high] = values_[i].range(datapath_.ranges);
        made.held.push_back(hull(Interval::around(low), Interval::around(high)));
        errors[i] = made.held[i] - errors[i];
    }
    finish(made, sums, errors);
    return made;
}

Difference Claim::sample_difference(const Box& ranges) const {
    Difference made{source, source};
    std::ranges::fill(made.errors.start, 0);
    for (std::size_t i = 0; i < ranges.size(); ++i)
        made.errors.nodes[i].bias = i < sample_noise_.size() ? noise_of(sample_noise_[i]) : 0;
    Box errors = made.held = source.always(ranges).values;
    for (Interval& error : errors) error = Interval::within(error.width());
    finish(made, ranges, errors);
    return made;
}

std::vector<Upper> Claim::state_errors(const Difference& difference, const Box& errors) const {
    std::vector<Upper> sizes;
    const Box values = difference.errors.always(errors).values;
    for (std::size_t i = 0; i < source.states(); ++i) sizes.push_back(values[i].magnitude());
    return sizes;
}

}  // namespace verifier
