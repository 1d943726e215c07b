// A quotient is exact in binary only for some denominators. This proves that one is, or finds a run
// in which it is not.

#include <algorithm>
#include <random>
#include <span>

#include "analysis/higher_order.hpp"
#include "ir/input_grid.hpp"
#include "ir/operations.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace higher_order {
namespace {

constexpr std::uint64_t trial_runs = 8;
constexpr std::uint64_t trial_ticks = 128;
/// A trial ends once it has made values of this many bits in all, counting each as a word at least.
constexpr Bits trial_work = Bits{1} << 20;

bool is_single_bit(const Rational& value) {
    return value == 0 || is_power_of_two(abs(value));
}

/// Finds the signals that are always zero, or plus or minus a power of two. It starts by
/// assuming that all are, and drops each whose equation does not preserve that. What is left holds
/// by induction on ticks.
class SingleBits {
public:
    SingleBits(const Net& net, const Sets& sets)
        : net_(net), sets_(sets), holds_(net.slots(), true), readers_(net.slots()) {
        for (std::size_t i = 0; i < net.inputs.size(); ++i) {
            holds_[i] = sets[i].has_only_single_bits();
        }
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            add(neuron_signal(i), net.neurons[i].form);
        }
        for (std::size_t i = 0; i < net.lets.size(); ++i) add(let_signal(i), net.lets[i].form);
        while (!waiting_.empty()) {
            const Signal signal = waiting_.back();
            waiting_.pop_back();
            const std::size_t slot = net.slot(signal);
            if (!holds_[slot] || sets[slot].has_only_single_bits() || is_kept(signal)) continue;
            holds_[slot] = false;
            waiting_.insert(waiting_.end(), readers_[slot].begin(), readers_[slot].end());
        }
    }

    bool holds(Signal signal) const { return holds_[net_.slot(signal)]; }

private:
    void add(Signal signal, const Form& form) {
        waiting_.push_back(signal);
        for (const Term& term : form.terms) readers_[net_.slot(term.source)].push_back(signal);
    }

    bool is_kept(const Form& form) const {
        if (form.terms.empty()) return is_single_bit(form.bias);
        return form.bias == 0 && form.terms.size() == 1 &&
               is_single_bit(form.terms.front().weight) && holds(form.terms.front().source);
    }

    /// A negative power of two is no mask, since all its higher bits are set in two's complement.
    bool is_mask(Signal signal) const {
        return holds(signal) && sets_[net_.slot(signal)].parts.front().low.at >= 0;
    }

    bool is_kept(Signal signal) const {
        if (signal.kind == Signal::Kind::neuron) {
            const Neuron& neuron = net_.neurons[signal.index];
            return is_single_bit(neuron.init) && is_kept(neuron.form);
        }
        const Let& let = net_.lets[signal.index];
        if (!let.has_operands()) return is_kept(let.form);
        if (let.operation == Operation::bitwise_and)
            return is_mask(let.left()) || is_mask(let.right());
        return holds(let.left()) && holds(let.right());
    }

    const Net& net_;
    const Sets& sets_;
    /// By slot.
    std::vector<bool> holds_;
    std::vector<std::vector<Signal>> readers_;
    std::vector<Signal> waiting_;
};

struct RepeatingQuotient {
    std::size_t let;
    std::uint64_t tick;
    Rational value;
};

/// Runs a dyadic net on seeded inputs, until it halts, faults or has made long values.
std::optional<RepeatingQuotient> run_trial(const Net& net, const Range& input_range,
                                           std::uint64_t seed) try {
    std::mt19937_64 random(seed);
    State state = net.initial_state();
    Bits work = 0;
    for (std::uint64_t tick = 1;
         tick <= trial_ticks && work <= trial_work && !is_halted(net, state); ++tick) {
        State row;
        for (const Input& input : net.inputs) {
            const auto [first, last] = input_grid(input, input_range);
            row.push_back(
                scaled(std::uniform_int_distribution(first, last)(random), -input.fraction_bits));
        }
        const State signals = signal_values(net, state, row);
        const std::span lets = std::span(signals).last(net.lets.size());
        if (const auto found = std::ranges::find_if_not(lets, is_dyadic); found != lets.end())
            return {{static_cast<std::size_t>(found - lets.begin()), tick, *found}};
        for (const Rational& value : signals) work += std::max<Bits>(size_in_bits(value), 32);
        state = next_state(net, signals);
    }
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

std::optional<RepeatingQuotient> find_repeating_quotient(const Net& net, const Range& input_range) {
    for (std::uint64_t seed = 0; seed < (net.inputs.empty() ? 1 : trial_runs); ++seed)
        if (auto found = run_trial(net, input_range, seed)) return found;
    return std::nullopt;
}

/// Throws UnmetError for a quotient that is seen to repeat, unless no error at all was asked for.
void look_for_remainders(Plan& plan, const Budget& budget) {
    if (!has_unproved_quotient(plan)) return;
    const auto found = find_repeating_quotient(plan.net, plan.input_range);
    if (!found || found->tick > plan.ticks.value_or(found->tick)) return;
    const bool is_short = bit_length(found->value.get_den()) <= 32;
    const std::string reason =
        fmt::format("not exact in binary: it can {} in tick {}",
                    is_short ? "be " + found->value.get_str() : "repeat", found->tick);
    plan.lets[found->let].reason = reason;
    if (budget.error) return;
    throw UnmetError("'{}' is {}, so no width is exact; allow an error with `error`",
                     plan.net.lets[found->let].name, reason);
}

}  // namespace

void classify_quotients(Plan& plan, const Sets& sets, const Budget& budget) {
    const SingleBits single_bits(plan.net, sets);
    for (auto& [index, own] : plan.lets) {
        const Let& let = plan.net.lets[index];
        if (let.operation != Operation::quotient) continue;
        const bool is_exact = single_bits.holds(let.right());
        own.low_bits = is_exact ? LowBits::zero : LowBits::checked;
        own.may_fault = sets[plan.net.slot(let.right())].may_be_zero();
        own.reason = is_exact ? "exact: it divides by powers of two"
                              : "not proved exact in binary; a remainder is out of space";
    }
    if (budget.error.value_or(0) == 0) look_for_remainders(plan, budget);
}

bool has_unproved_quotient(const Plan& plan) {
    return std::ranges::any_of(
        plan.lets, [](const auto& quotient) { return quotient.second.low_bits != LowBits::zero; });
}

}  // namespace higher_order

std::optional<Signal> first_inexact(const Net& net, const Range& input_range) {
    if (const std::optional<Signal> signal = net.first_non_dyadic()) return signal;
    if (std::ranges::count(net.lets, Operation::quotient, &Let::operation) == 0) return {};
    const auto found = higher_order::find_repeating_quotient(net, input_range);
    return found ? std::optional(let_signal(found->let)) : std::nullopt;
}

}  // namespace satlin
