#include "analysis/explore/claim.hpp"

#include <algorithm>

#include "analysis/explore/trial.hpp"

namespace satlin::exploring {
namespace {

constexpr std::size_t max_symbols = 256;

bool is_power(Fixed value) {
    return value > 0 && std::has_single_bit(static_cast<std::uint64_t>(value));
}

Bits exponent_of(Fixed power) {
    return std::countr_zero(static_cast<std::uint64_t>(power)) - point;
}

}  // namespace

Claim::Claim(const Net& net, std::uint32_t stack, bool is_guess)
    : net_(net),
      claim_(net.stacks[stack]),
      stack_(stack),
      is_guess_(is_guess),
      zero_is_a_digit_(!claim_.digits.empty() && claim_.digits.front() == 0),
      weights_(net.neurons.size()) {
    if (!std::has_single_bit(claim_.base)) {
        throw Unproved("the base of stack '{}' is not a power of two", name());
    }
    facts_.digit_bits = std::countr_zero(claim_.base);
    facts_.symbols = claim_.digits;
    if (!zero_is_a_digit_) facts_.symbols.insert(facts_.symbols.begin(), 0);
    if (facts_.symbols.size() > max_symbols) {
        throw Unproved("stack '{}' has more than {} digits", name(), max_symbols);
    }
    read_weights();
    read_initial_state();
}

void Claim::read_weights() {
    const Form form = without_lets(net_, claim_.value);
    const auto weight_of = [&](const Rational& weight) {
        if (!is_dyadic(weight)) throw Unproved("stack '{}' is not exact in binary", name());
        return to_fixed(weight);
    };
    bias_ = weight_of(form.bias);
    for (const Term& term : form.terms) {
        if (term.source.kind == Signal::Kind::input) {
            throw Unproved("stack '{}' reads the input '{}'", name(), net_.name(term.source));
        }
        weights_[term.source.index] = weight_of(term.weight);
    }
    for (const StackClaim& other : net_.stacks) {
        for (const std::size_t neuron : other.copies) {
            if (&other == &claim_ ? is_power(weights_[neuron]) : weights_[neuron] == 0) continue;
            throw Unproved("the weight of '{}' in stack '{}' must be {}", net_.neurons[neuron].name,
                           name(), &other == &claim_ ? "a power of two" : "0");
        }
    }
}

void Claim::read_initial_state() {
    Rational value = to_rational(bias_);
    for (std::size_t i = 0; i < weights_.size(); ++i) {
        if (net_.neurons[i].init != 0) value += to_rational(weights_[i]) * net_.neurons[i].init;
    }
    std::optional<Digits> digits = stack_digits(value, claim_.base);
    const auto is_digit = [&](std::uint32_t digit) {
        return std::binary_search(claim_.digits.begin(), claim_.digits.end(), digit);
    };
    if (!digits || !std::all_of(digits->begin(), digits->end(), is_digit)) {
        throw Unproved("stack '{}' does not start as a string of its digits", name());
    }
    facts_.init = std::move(*digits);
    first_holder_ = is_guess_ ? TickGraph::none : claim_.copies.front();
    std::size_t holders = 0;
    for (const std::size_t neuron : claim_.copies) {
        if (net_.neurons[neuron].init == 0) continue;
        first_holder_ = neuron;
        if (++holders > 1 || net_.neurons[neuron].init == 1) {
            throw Unproved("stack '{}' must start in one copy, below 1", name());
        }
    }
}

KnownTop Claim::first_top(std::uint32_t memory) const {
    KnownTop top = nothing_known();
    for (; top.count < memory && top.count < facts_.init.size(); ++top.count) {
        top.prefix += facts_.init[top.count] * top.place(top.count + 1);
    }
    top.ended = top.count < memory;
    return top;
}

TickGraph::Copy& Claim::copy(std::uint32_t neuron) {
    for (TickGraph::Copy& known : facts_.copies) {
        if (known.neuron == neuron) return known;
    }
    facts_.copies.push_back({neuron, exponent_of(weights_[neuron])});
    return facts_.copies.back();
}

Fixed Claim::rest(const Values& values) const {
    Fixed sum = bias_;
    for (const auto& [neuron, value] : values) {
        if (weights_[neuron] != 0) sum = plus(sum, times(weights_[neuron], value));
    }
    return sum;
}

TickGraph::Holder Claim::holder(std::uint32_t neuron, const Values& values) {
    if (neuron == TickGraph::none) return {neuron, 0, rest(values)};
    const TickGraph::Holder result{neuron, copy(neuron).scale, rest(values)};
    const KnownTop top = nothing_known();
    const std::uint32_t scale_digits = top.length_of(power_of_two(result.scale));
    facts_.min_cells = std::max({facts_.min_cells, top.length_of(result.rest), scale_digits});
    widen(facts_.min_cells);
    return result;
}

std::vector<std::uint8_t> Claim::symbols_from_bottom(const KnownTop& top) const {
    std::vector<std::uint8_t> symbols;
    bool below_end = top.ended;
    const auto failure = [&] {
        return fmt::format("stack '{}' can stop being a string of its digits", name());
    };
    if (top.prefix < 0 || top.prefix >= one) throw Unproved("{}", failure());
    for (std::uint32_t depth = top.count; depth-- > 0;) {
        const std::uint32_t digit = top.digit(depth);
        const auto found = std::lower_bound(facts_.symbols.begin(), facts_.symbols.end(), digit);
        below_end = below_end && digit == 0;
        const bool valid = found != facts_.symbols.end() && *found == digit &&
                           (digit != 0 || zero_is_a_digit_ || below_end);
        if (!valid) throw Lack(Lack::Kind::digit, stack_, digit, failure());
        symbols.push_back(static_cast<std::uint8_t>(found - facts_.symbols.begin()));
    }
    return symbols;
}

std::optional<Claim::Outcome> Claim::carry(std::uint32_t from, const TickGraph::Holder& to,
                                           Fixed constant, Fixed coefficient, KnownTop top) {
    const Fixed factor = times(weights_[to.neuron], coefficient);
    const Bits bits = is_power(factor) ? -exponent_of(factor) : point;
    const int growth = bits == 0 ? 0 : bits > 0 ? 1 : -1;
    TickGraph::Copy& taker = copy(to.neuron);
    const bool moves_differ = !taker.feeders.empty() && taker.growth != growth;
    if (bits != growth * facts_.digit_bits || (moves_differ && !is_guess_)) {
        throw Unproved("'{}' is not always one push, pop or copy of stack '{}'",
                       net_.neurons[to.neuron].name, name());
    }

    KnownTop next = top;
    next.prefix =
        plus(plus(to.rest, times(weights_[to.neuron], constant)), times(factor, top.prefix));
    const auto needed = static_cast<int>(next.length_of(next.prefix)) - growth;
    if (static_cast<int>(top.count) < needed) {
        if (!top.ended) return std::nullopt;
        top.count = static_cast<std::uint32_t>(needed);
    }
    next.count = top.count + growth;

    const std::vector<std::uint8_t> popped = symbols_from_bottom(top);
    std::vector<std::uint8_t> pushed = symbols_from_bottom(next);
    const auto kept = std::mismatch(pushed.begin(), pushed.end(), popped.begin(), popped.end());
    const auto pops = static_cast<std::uint32_t>(popped.end() - kept.second);
    pushed.erase(pushed.begin(), kept.first);
    if (next.ended) next.count = next.length_of(next.prefix);

    taker.growth = growth;
    if (std::find(taker.feeders.begin(), taker.feeders.end(), from) == taker.feeders.end()) {
        taker.feeders.push_back(from);
    }
    widen(top.count);
    // The sum must leave a whole digit free for the one that is filled.
    if (growth < 0) widen(top.length_of(to.rest) + 1);
    return Outcome{{stack_, false, pops, std::move(pushed)}, next};
}

Claim::Outcome Claim::restart(const TickGraph::Holder& to, Fixed constant) {
    KnownTop top = nothing_known();
    top.prefix = plus(to.rest, times(weights_[to.neuron], constant));
    top.count = top.length_of(top.prefix);
    top.ended = true;
    copy(to.neuron).restarts = true;
    widen(top.count);
    return {{stack_, true, 0, symbols_from_bottom(top)}, top};
}

Claim::Outcome Claim::drop(const TickGraph::Holder& to) const {
    if (to.rest != 0) throw Unproved("stack '{}' can be in none of its copies", name());
    return {{stack_, true}, {0, 0, true, facts_.digit_bits}};
}

KnownTop Claim::extended(const KnownTop& top, std::size_t symbol) {
    KnownTop next = top;
    widen(top.count + 1);
    if (symbol == 0 && !zero_is_a_digit_) {
        next.ended = true;
    } else {
        next.prefix += facts_.symbols[symbol] * top.place(++next.count);
    }
    return next;
}

}  // namespace satlin::exploring
