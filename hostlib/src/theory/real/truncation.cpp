#include "satlin/real/truncation.hpp"

#include <algorithm>
#include <bit>

#include "analysis/error_plan.hpp"
#include "analysis/interval_union.hpp"
#include "ir/input_grid.hpp"
#include "satlin/model/model.hpp"
#include "satlin/real/real_engine.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "theory/real/interval_stepper.hpp"
#include "theory/real/prefix_search.hpp"

namespace satlin {
namespace {

/// At least `value`, with 64 significant bits.
Rational shortened_up(const Rational& value) {
    return -rounded_down(-value, 64 + bit_length(value.get_den()) - bit_length(value.get_num()));
}

/// At least 1 + gain + ... + gain^(ticks - 1). Nothing if that is endless or above `most`.
std::optional<Rational> geometric_sum(const Rational& gain, std::optional<std::uint64_t> ticks,
                                      const Rational& most) {
    if (!ticks) return gain < 1 ? std::optional<Rational>(1 / (1 - gain)) : std::nullopt;
    const Rational negligible = scaled(1, -64);
    Rational sum = 0;
    Rational power = 1;
    for (int bit = std::bit_width(*ticks); bit-- > 0;) {
        sum *= 1 + power;
        power *= power;
        if ((*ticks >> bit & 1) != 0) {
            sum += power;
            power *= gain;
        }
        sum = shortened_up(sum);
        power = std::max(shortened_up(power), negligible);
        if (sum > most) return std::nullopt;
    }
    return sum;
}

/// The error analysis works in doubles, so past this many bits of a weight the closed form of the
/// truncation lemma takes over.
constexpr Bits most_analysed_bits = 512;

struct OutOfReach : std::exception {};

/// Bounds the error on every signal by the error analysis. Each real weight becomes an input,
/// which may be anywhere among the numbers that begin with its digits.
Rational analysed_bound(const RealNet& real, const DigitCounts& digits, const Horizon& horizon,
                        const std::vector<std::size_t>& watched) {
    Net net = real.outline();
    for (Input& input : net.inputs) input.range = input_range_of(input, horizon.input_range);
    std::vector<double> moves(net.inputs.size());
    for (std::size_t let = 0; let < net.lets.size(); ++let) {
        const std::optional<std::size_t> index = real.weight_at(let);
        if (!index) continue;
        const RealWeight& weight = real.weights()[*index];
        const Rational prefix = weight.padded_prefix(digits[*index]);
        const Rational tail = weight.tail(digits[*index]);
        if (tail > 0 && tail < scaled(1, -most_analysed_bits)) throw OutOfReach();
        net.lets[let].form = model_input(net.inputs.size());
        net.inputs.push_back({weight.name, 0, {prefix, prefix + tail}});
        moves.push_back(above(tail));
    }
    net.outputs = watched;
    net.halt.reset();
    return std::min(1.0, std::ranges::max(sample_errors(net, {.ticks = horizon.ticks}, moves)));
}

/// The digits that the tolerance fixes, or else the fewest whose `bound` is within it.
Truncation truncate_by(const RealNet& net, const Horizon& horizon, const Tolerance& tolerance,
                       const std::function<Rational(const DigitCounts&)>& bound) {
    Truncation found{.ticks = horizon.ticks};
    const auto trial = [&](const DigitCounts& digits) {
        report_progress("counting the digits that the real weights need");
        const Rational error = bound(digits);
        if (!tolerance.digits && error > tolerance.error) return false;
        found.digits = digits;
        found.error = error;
        return true;
    };
    PrefixSearch search(net);
    if (!trial(tolerance.digits ? fixed_digits(net, *tolerance.digits) : search.digits())) {
        search.lengthen(trial,
                        horizon.ticks ? fmt::format("{} ticks", *horizon.ticks) : "every tick");
        search.tighten(trial, found.error, tolerance.error);
    }
    found.net = net.truncated(found.digits);
    return found;
}

/// A net with no inputs has one run, which is followed however long it is.
Truncation truncate_one_run(const RealNet& net, const Horizon& horizon,
                            const Tolerance& tolerance) {
    RealEngine engine(net, tolerance);
    if (engine.run(horizon.ticks.value_or(max_followed_ticks)) == Status::running &&
        !horizon.ticks) {
        throw LimitError(
            "the net has not halted after {} ticks, so the digits that it needs are not known; "
            "give a horizon with `ticks`",
            max_followed_ticks);
    }
    Truncation found = engine.truncation();
    if (!net.outline().halt) found.ticks = horizon.ticks;
    return found;
}

}  // namespace

Rational lemma_bound(const RealNet& net, const DigitCounts& digits, const Horizon& horizon) {
    std::vector<Rational> tails;
    for (const RealWeight& weight : net.weights())
        tails.push_back(weight.tail(digits.at(tails.size())));
    IntervalStepper stepper(net, digits);
    const auto shift = stepper.error_after_tick(horizon.input_range, 0, tails);
    const auto gain = stepper.error_after_tick(horizon.input_range, 1, State(tails.size()));
    if (!shift || !gain) return 1;
    if (*shift == 0) return 0;
    const std::optional<Rational> sum = geometric_sum(*gain, horizon.ticks, 1 / *shift);
    return sum ? saturate(*shift * *sum) : 1;
}

Truncation truncate(const RealNet& net, const Horizon& horizon, const Tolerance& tolerance) {
    const Net& outline = net.outline();
    if (outline.inputs.empty() && (outline.halt || horizon.ticks))
        return truncate_one_run(net, horizon, tolerance);
    const std::vector<std::size_t> watched = watched_neurons(outline, tolerance);
    const bool is_continuous = !net.has_jumps();
    try {
        if (is_continuous) {
            return truncate_by(net, horizon, tolerance, [&](const DigitCounts& digits) {
                return analysed_bound(net, digits, horizon, watched);
            });
        }
    } catch (const OutOfReach&) {
        if (horizon.ticks || tolerance.digits) {
            return truncate_by(net, horizon, tolerance, [&](const DigitCounts& digits) {
                return lemma_bound(net, digits, horizon);
            });
        }
    }
    if (tolerance.digits) {
        const DigitCounts digits = fixed_digits(net, *tolerance.digits);
        return {net.truncated(digits), digits, 1, horizon.ticks};
    }
    if (!is_continuous) {
        throw UnmetError(
            "AND and division can bring any digit of a real weight to the top in one tick, so no "
            "count of digits is known to cover every run; run this net on a signal, or for `ticks` "
            "if it has no inputs, or choose the count with `digits`");
    }
    throw UnmetError(
        "no count of the real weights' digits is proved to keep the error for ever; give a horizon "
        "with `ticks`");
}

}  // namespace satlin
