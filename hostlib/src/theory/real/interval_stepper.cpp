#include "theory/real/interval_stepper.hpp"

#include <algorithm>
#include <numeric>

#include "ir/curve.hpp"
#include "ir/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Rounding a range's ends outward widens it by about 2^-guard_bits of its width.
constexpr Bits guard_bits = 64;
/// An exact value that is rounded keeps this many more bits than the longest weight has.
constexpr Bits point_guard_bits = 4096;

Rational magnitude(const Range& range) {
    return std::max<Rational>(range.high, -range.low);
}

/// About -log2 of the width of a range that is not a point, and never less.
Bits known_bits(const Range& range) {
    const Rational width = range.high - range.low;
    return bit_length(width.get_den()) - bit_length(width.get_num()) + 1;
}

/// The fraction bits that all numbers in a range, which is not a point, have in common.
std::optional<Bits> common_bits(const Range& range) {
    const Bits bits = known_bits(range);
    const Integer differing = floor(scaled(range.low, bits)) ^ floor(scaled(range.high, bits));
    if (differing < 0) return std::nullopt;
    return bits - bit_length(differing);
}

std::optional<Range> range_of_and(const Range& left, const Range& right) {
    if (is_point(right)) return range_of_and(right, left);
    std::optional<Bits> bits = common_bits(right);
    if (bits && !is_point(left)) bits = std::min(bits, common_bits(left));
    if (!bits) return std::nullopt;
    const Rational mask = rounded_down(left.low, *bits);
    const Rational head = apply(Operation::bitwise_and, mask, rounded_down(right.low, *bits));
    // A mask that ends within the known bits hides all of the others.
    if (is_point(left) && mask == left.low) return Range{head, head};
    return Range{head, head + scaled(1, -*bits)};
}

std::optional<Range> range_of_result(Operation operation, const Range& left, const Range& right) {
    const bool divides = operation == Operation::quotient;
    if (is_point(right) && (is_point(left) || (divides && right.low == 0))) {
        const Rational value = apply(operation, left.low, right.low);
        return Range{value, value};
    }
    if (operation == Operation::bitwise_and) return range_of_and(left, right);
    if (divides && right.contains(0)) return std::nullopt;
    const auto [low, high] = std::minmax<Rational>(
        {apply(operation, left.low, right.low), apply(operation, left.low, right.high),
         apply(operation, left.high, right.low), apply(operation, left.high, right.high)});
    return Range{low, high};
}

void clamp_ends(Range& range) {
    for (Rational* end : {&range.low, &range.high}) {
        if (sgn(*end) < 0) *end = 0;
        if (*end > 1) *end = 1;
    }
}

}  // namespace

Ranges as_points(std::span<const Rational> values) {
    Ranges ranges;
    ranges.reserve(values.size());
    for (const Rational& value : values) ranges.push_back({value, value});
    return ranges;
}

IntervalStepper::IntervalStepper(const RealNet& net, const DigitCounts& digits, bool keeps_points)
    : net_(&net),
      keeps_points_(keeps_points || net.outline().is_first_order()),
      lets_(net.outline().lets.size()),
      next_(net.outline().neurons.size()) {
    for (std::size_t i = 0; i < lets_.size(); ++i) {
        const std::optional<std::size_t> index = net.weight_at(i);
        if (!index) continue;
        const RealWeight& weight = net.weights()[*index];
        // The range starts at the prefix itself, so that it holds every longer truncation too.
        const Rational prefix = weight.padded_prefix(digits.at(*index));
        const Rational tail = weight.tail(digits[*index]);
        lets_[i] = {prefix, prefix + tail};
        precision_ = std::max(precision_, bit_length(tail.get_den()));
    }
}

const Range& IntervalStepper::read(Signal signal, const Ranges& state, const Ranges& inputs) const {
    if (signal.kind == Signal::Kind::input) return inputs[signal.index];
    return signal.kind == Signal::Kind::neuron ? state[signal.index] : lets_[signal.index];
}

/// Most signals are points, so the upper end is worked out only from the first that is not.
void IntervalStepper::add_up(Range& sum, const Form& form, const Ranges& state,
                             const Ranges& inputs) const {
    sum.low = form.bias;
    bool is_wide = false;
    for (const auto& [source, weight] : form.terms) {
        const Range& term = read(source, state, inputs);
        if (sgn(term.low) == 0 && sgn(term.high) == 0) continue;
        if (!is_wide && !is_point(term)) {
            is_wide = true;
            sum.high = sum.low;
        }
        sum.low += weight * (sgn(weight) < 0 ? term.high : term.low);
        if (is_wide) sum.high += weight * (sgn(weight) < 0 ? term.low : term.high);
    }
    if (!is_wide) sum.high = sum.low;
}

/// Rounds the ends outward where they are much longer than the width and the weights call for.
void IntervalStepper::shorten(Range& range) const {
    const Bits length = std::max(bit_length(range.low.get_den()), bit_length(range.high.get_den()));
    if (length <= precision_ + guard_bits) return;
    Bits bits = precision_ + point_guard_bits;
    if (is_point(range)) {
        // A product can double an exact value's length in every tick.
        if (keeps_points_ || bit_length(range.low.get_num()) <= 2 * bits) return;
    } else {
        bits = std::max<Bits>(known_bits(range), 0) + guard_bits;
        if (length <= precision_ + bits) return;
    }
    range = {rounded_down(range.low, bits), -rounded_down(-range.high, bits)};
}

bool IntervalStepper::evaluate_lets(const Ranges& state, const Ranges& inputs) {
    for (std::size_t i = 0; i < lets_.size(); ++i) {
        const Let& let = net_->outline().lets[i];
        if (net_->weight_at(i)) continue;
        Range& value = lets_[i];
        if (let.has_operands()) {
            std::optional<Range> result = range_of_result(
                let.operation, read(let.left(), state, inputs), read(let.right(), state, inputs));
            if (!result) return false;
            value = std::move(*result);
            if (!is_point(value)) shorten(value);
            continue;
        }
        add_up(value, let.form, state, inputs);
        if (let.operation == Operation::clamp) clamp_ends(value);
        if (let.operation != Operation::curve) continue;
        value = {curve_at(let.curve, value.low), curve_at(let.curve, value.high)};
        if (value.low > value.high) value.low.swap(value.high);
    }
    return true;
}

bool IntervalStepper::tick(Ranges& state, const Ranges& inputs) {
    if (!evaluate_lets(state, inputs)) return false;
    for (std::size_t i = 0; i < next_.size(); ++i) {
        add_up(next_[i], net_->outline().neurons[i].form, state, inputs);
        clamp_ends(next_[i]);
        shorten(next_[i]);
    }
    state.swap(next_);
    return true;
}

std::optional<Rational> IntervalStepper::error_after_tick(
    const Range& input_range, const Rational& neuron_error,
    const std::vector<Rational>& weight_errors) {
    const Net& net = net_->outline();
    const Ranges state(net.neurons.size()), inputs(net.inputs.size(), input_range);
    if (!evaluate_lets(state, inputs)) return std::nullopt;
    std::vector<Rational> errors(net.inputs.size());
    errors.resize(net.inputs.size() + net.neurons.size(), neuron_error);
    // No clamp or curve has a slope above 1, so each passes on at most the error of its sum.
    const auto error_of = [&](const Form& form) {
        Rational total;
        for (const auto& [source, weight] : form.terms)
            total += abs(weight) * errors[net.slot(source)];
        return total;
    };
    for (std::size_t i = 0; i < lets_.size(); ++i) {
        const Let& let = net.lets[i];
        if (let.operation == Operation::bitwise_and) return std::nullopt;
        if (!let.has_operands()) {
            const std::optional<std::size_t> weight = net_->weight_at(i);
            errors.push_back(weight ? weight_errors.at(*weight) : error_of(let.form));
            continue;
        }
        const Range& left = read(let.left(), state, inputs);
        const Range& right = read(let.right(), state, inputs);
        const Rational of_left = errors[net.slot(let.left())];
        const Rational of_right = errors[net.slot(let.right())];
        if (let.operation == Operation::product) {
            errors.emplace_back(of_left * magnitude(right) + of_right * magnitude(left));
        } else {
            errors.emplace_back((of_left + of_right * magnitude(lets_[i])) /
                                std::min<Rational>(abs(right.low), abs(right.high)));
        }
    }
    Rational most;
    for (const Neuron& neuron : net.neurons) most = std::max(most, error_of(neuron.form));
    return most;
}

std::vector<std::size_t> watched_neurons(const Net& net, const Tolerance& tolerance) {
    if (tolerance.error < 0) throw InputError("the error allowed cannot be negative");
    std::vector<std::size_t> neurons = tolerance.watched.empty() ? net.outputs : tolerance.watched;
    if (neurons.empty()) {
        neurons.resize(net.neurons.size());
        std::iota(neurons.begin(), neurons.end(), 0);
    }
    if (net.halt) neurons.push_back(*net.halt);
    return neurons;
}

}  // namespace satlin
