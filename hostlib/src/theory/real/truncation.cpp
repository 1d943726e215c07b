#include "satlin/real/truncation.hpp"

#include <algorithm>
#include <bit>

#include "satlin/real/real_engine.hpp"
#include "satlin/support/error.hpp"
#include "theory/real/doubt_stepper.hpp"
#include "theory/real/prefix_search.hpp"

namespace satlin {
namespace {

/// In the units of DoubtStepper::cost. A method that spends this, about a second, gives way.
constexpr std::uint64_t work_for_a_method = 20'000'000;

struct OutOfWork : std::exception {};

Enclosures any_inputs(const Net& net, const Range& range) {
    Enclosures inputs(net.inputs.size(), {range.low, range.high - range.low});
    return inputs;
}

Enclosures any_state(const Net& net, const Rational& error) {
    Enclosures state(net.neurons.size(), {0, 1, {-error, error}});
    return state;
}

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

/// The most that any neuron's sum is off, if no neuron is off by more than `error`.
std::optional<Rational> sum_error(DoubtStepper& stepper, const Net& net, const Range& input_range,
                                  const Rational& error) {
    Enclosures sums = any_state(net, error);
    if (!stepper.sums(sums, any_inputs(net, input_range))) return std::nullopt;
    Rational most = 0;
    for (const Enclosure& sum : sums)
        most = std::max<Rational>({most, sum.error.high, -sum.error.low});
    return most;
}

/// Three ways to bound the error on every signal. Each gives nothing once it is past the tolerance.
class HorizonBounds {
public:
    using Method = std::optional<Rational> (HorizonBounds::*)(const DigitCounts&);

    HorizonBounds(const RealNet& net, const Horizon& horizon, const Tolerance& tolerance)
        : net_(net),
          horizon_(horizon),
          tolerance_(tolerance),
          watch_(net.outline(), tolerance),
          inputs_(any_inputs(net.outline(), horizon.input_range)) {}

    /// The sharpest first.
    std::vector<Method> methods() const {
        std::vector<Method> methods;
        if (horizon_.ticks) methods.push_back(&HorizonBounds::tick_by_tick);
        methods.push_back(&HorizonBounds::by_invariant);
        if (horizon_.ticks && net_.is_first_order()) methods.push_back(&HorizonBounds::by_lemma);
        return methods;
    }

    /// Nothing if the method runs out of work.
    std::optional<Truncation> truncate_by(Method method) {
        // A net with no inputs has one run, which must be followed however long it is.
        is_limited_ = method != &HorizonBounds::tick_by_tick || !inputs_.empty();
        work_ = 0;
        Truncation found{.ticks = horizon_.ticks};
        const auto trial = [&](const DigitCounts& digits) {
            const std::optional<Rational> error = (this->*method)(digits);
            if (error) found.digits = digits;
            if (error) found.error = *error;
            return error.has_value();
        };
        try {
            if (!search(trial)) return std::nullopt;
        } catch (const OutOfWork&) {
            return std::nullopt;
        }
        found.net = net_.truncated(found.digits);
        return found;
    }

private:
    bool search(const PrefixSearch::Trial& trial) {
        if (tolerance_.digits) return trial(fixed_digits(net_, *tolerance_.digits));
        PrefixSearch search(net_);
        if (trial(search.digits())) return true;
        search.lengthen(trial,
                        horizon_.ticks ? fmt::format("{} ticks", *horizon_.ticks) : "every tick");
        try {
            search.tighten(trial);
        } catch (const OutOfWork&) {
            // The digits that passed last are enough, if not the fewest.
        }
        return true;
    }

    void spend(std::uint64_t cost) {
        work_ += cost;
        if (is_limited_ && work_ > work_for_a_method) throw OutOfWork();
    }

    std::optional<Rational> tick_by_tick(const DigitCounts& digits) {
        DoubtStepper stepper(net_, digits);
        const std::uint64_t cost = stepper.cost();
        Enclosures state = exactly(net_.outline().initial_state());
        Rational worst = 0;
        for (std::uint64_t tick = 0; tick < horizon_.ticks; ++tick) {
            spend(cost);
            try {
                if (!stepper.tick(state, inputs_)) return std::nullopt;
            } catch (const FaultError&) {
                break;
            }
            if (!watch_.passes(state, worst)) return std::nullopt;
        }
        return worst;
    }

    /// Grows errors, over all states, until a tick cannot take them further. Each round adds a
    /// little, since they would otherwise only approach their limit.
    std::optional<Rational> by_invariant(const DigitCounts& digits) {
        DoubtStepper stepper(net_, digits);
        const std::uint64_t cost = stepper.cost();
        Enclosures state = any_state(net_.outline(), 0);
        std::vector<Rational> margins(state.size());
        for (Rational worst = 0; watch_.passes(state, worst);) {
            spend(cost);
            Enclosures next = state;
            if (!stepper.tick(next, inputs_)) break;
            bool is_closed = true;
            for (std::size_t i = 0; i < state.size(); ++i) {
                const Range& found = next[i].error;
                Range& known = state[i].error;
                if (known.contains(found.low) && known.contains(found.high)) continue;
                is_closed = false;
                if (margins[i] == 0) margins[i] = next[i].doubt() / 16;
                known = {std::min<Rational>(known.low, found.low - margins[i]),
                         std::max<Rational>(known.high, found.high + margins[i])};
            }
            if (is_closed) return worst;
        }
        return std::nullopt;
    }

    std::optional<Rational> by_lemma(const DigitCounts& digits) {
        Rational error = lemma_bound(net_, digits, horizon_);
        if (!tolerance_.digits && error > tolerance_.error) return std::nullopt;
        return error;
    }

    const RealNet& net_;
    const Horizon& horizon_;
    const Tolerance& tolerance_;
    Watch watch_;
    Enclosures inputs_;
    bool is_limited_ = true;
    std::uint64_t work_ = 0;
};

Truncation truncate_until_halted(const RealNet& net, const Horizon& horizon,
                                 const Tolerance& tolerance) {
    RealEngine engine(net, tolerance);
    if (engine.run(horizon.ticks.value_or(max_followed_ticks)) == Status::running &&
        !horizon.ticks) {
        throw LimitError(
            "the net has not halted after {} ticks, so the digits that it needs are not known; "
            "give a horizon with `ticks`",
            max_followed_ticks);
    }
    return engine.truncation();
}

}  // namespace

Rational lemma_bound(const RealNet& net, const DigitCounts& digits, const Horizon& horizon) {
    if (!net.is_first_order()) throw InputError("the truncation lemma is for first-order nets");
    DoubtStepper stepper(net, digits);
    const auto shift = sum_error(stepper, net.outline(), horizon.input_range, 0);
    const auto gain = sum_error(stepper, net.outline(), horizon.input_range, 1);
    if (!shift || !gain) return 1;
    if (*shift == 0) return 0;
    const std::optional<Rational> sum = geometric_sum(*gain, horizon.ticks, 1 / *shift);
    return sum ? saturate(2 * *shift * *sum) : 1;
}

Truncation truncate(const RealNet& net, const Horizon& horizon, const Tolerance& tolerance) {
    const bool has_inputs = !net.outline().inputs.empty();
    if (!has_inputs && net.outline().halt) return truncate_until_halted(net, horizon, tolerance);
    const bool has_rule = !net.has_jumps() || (!has_inputs && horizon.ticks);
    if (has_rule) {
        HorizonBounds bounds(net, horizon, tolerance);
        for (const HorizonBounds::Method method : bounds.methods()) {
            if (std::optional<Truncation> found = bounds.truncate_by(method)) {
                return std::move(*found);
            }
        }
    }
    if (tolerance.digits) {
        const DigitCounts digits = fixed_digits(net, *tolerance.digits);
        return {net.truncated(digits), digits, 1, horizon.ticks};
    }
    if (!has_rule) {
        throw UnmetError(
            "AND and division can bring any digit of a real weight to the top in one tick, so no "
            "count of digits is known to cover every run; run this net on a signal, or for `ticks` "
            "if it has no inputs, or choose the count with `digits`");
    }
    throw UnmetError(
        "no count of digits was found to keep the error {}, or choose one with `digits`",
        horizon.ticks ? "for so long; give fewer `ticks`"
                      : "for ever; give a horizon with `ticks`");
}

}  // namespace satlin
