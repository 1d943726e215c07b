#include "ir/sparse_step.hpp"

#include <algorithm>

#include "ir/curve.hpp"
#include "ir/operations.hpp"

namespace satlin::proof {
namespace {

constexpr Bits point = 16;
/// Stands for any bound beyond it. With weights of 31 bits, no sum of products passes 2^110.
constexpr std::int64_t huge = std::int64_t{1} << 56;

/// With this many terms for each signal that is not 0, a form is searched and not scanned.
constexpr std::size_t long_form = 8;

/// A signal with more readers than this may gate them.
constexpr std::size_t many_readers = 32;

using Division = void (*)(mpz_ptr, mpz_srcptr, mpz_srcptr);

std::int64_t to_fixed(const Rational& value, Division divide, Integer& scratch) {
    mpz_mul_2exp(scratch.get_mpz_t(), value.get_num_mpz_t(), point);
    divide(scratch.get_mpz_t(), scratch.get_mpz_t(), value.get_den_mpz_t());
    if (!scratch.fits_slong_p()) return sgn(scratch) * huge;
    return std::clamp<std::int64_t>(scratch.get_si(), -huge, huge);
}

std::int32_t small_integer(const Rational& weight) {
    const bool fits = weight.get_den() == 1 && weight.get_num().fits_sint_p();
    return fits ? static_cast<std::int32_t>(weight.get_num().get_si()) : 0;
}

}  // namespace

Readers::Readers(const Net& source)
    : net(source),
      neurons(net.slots()),
      lets(net.slots()),
      gated(net.slots()),
      gated_terms(net.neurons.size()) {
    std::vector<std::size_t> counts(net.slots());
    for (const Neuron& neuron : net.neurons) {
        for (const Term& term : neuron.form.terms) ++counts[net.slot(term.source)];
    }
    Integer scratch;
    for (std::uint32_t i = 0; i < net.neurons.size(); ++i) {
        const Form& form = net.neurons[i].form;
        biases.push_back(to_fixed(form.bias, mpz_cdiv_q, scratch));
        if (form.bias > 0) unprompted.push_back(i);
        const auto common_weight = [&](const Term& term) -> std::int32_t {
            const bool is_common = counts[net.slot(term.source)] > many_readers;
            return is_common ? std::max(small_integer(term.weight), 0) : 0;
        };
        std::int64_t total = 0;
        for (const Term& term : form.terms) total += common_weight(term);
        // While none of the common signals is above this, they cannot overcome the bias.
        const std::int64_t limit = total > 0 ? -biases[i] / total : 0;
        for (const Term& term : form.terms) {
            const std::size_t slot = net.slot(term.source);
            if (limit < std::int64_t{1} << point || common_weight(term) == 0) {
                neurons[slot].push_back({i, small_integer(term.weight)});
                continue;
            }
            gated[slot].neurons.push_back(i);
            gated[slot].limit = std::min({gated[slot].limit, limit, huge - 1});
            gated_terms[i].emplace_back(slot, common_weight(term));
        }
    }
    for (std::uint32_t i = 0; i < net.lets.size(); ++i) {
        const Let& let = net.lets[i];
        let_is_unprompted.push_back(let.form.bias != 0 || let.operation != Operation::sum ? 1 : 0);
        for (const Term& term : let.form.terms) lets[net.slot(term.source)].push_back(i);
    }
}

Summer::Summer(const Readers& readers) : readers_(readers) {}

Summer::Summer(const Net& net)
    : own_readers_(std::make_unique<const Readers>(net)), readers_(*own_readers_) {}

/// This comes before a tick, since the last one may have ended in a zero denominator.
void Summer::clear() {
    for (const std::uint32_t neuron : visited_) is_visited_[neuron] = 0;
    visited_.clear();
    for (; used_ > 0; --used_) {
        const std::size_t slot = values_[used_ - 1].neuron;
        places_[slot] = 0;
        highs_[slot] = 0;
    }
    let_is_read_ = readers_.let_is_unprompted;
}

Sum& Summer::fresh(std::size_t slot) {
    if (used_ == values_.size()) values_.emplace_back();
    Sum& value = values_[used_++];
    places_[slot] = used_;
    value.neuron = slot;
    value.terms.clear();
    return value;
}

void Summer::visit(std::uint32_t neuron) {
    if (is_visited_[neuron] != 0) return;
    is_visited_[neuron] = 1;
    visited_.push_back(neuron);
    const std::int64_t bias = readers_.biases[neuron];
    ceilings_[neuron] = bias == huge ? Wide{1} << 120 : Wide{bias};
}

void Summer::spread(std::size_t slot, const Rational& low, const Rational& high) {
    for (const std::uint32_t let : readers_.lets[slot]) let_is_read_[let] = 1;
    const Readers::Gated& gated = readers_.gated[slot];
    if (readers_.neurons[slot].empty() && gated.neurons.empty()) return;
    const std::int64_t floor = to_fixed(low, mpz_fdiv_q, rounded_);
    const std::int64_t ceiling = to_fixed(high, mpz_cdiv_q, rounded_);
    const bool is_bounded = floor > -huge && ceiling < huge;
    highs_[slot] = ceiling;
    for (std::size_t i = 0; ceiling > gated.limit && i < gated.neurons.size(); ++i) {
        visit(gated.neurons[i]);
        if (!is_bounded) ceilings_[gated.neurons[i]] = Wide{1} << 120;
    }
    for (const auto [neuron, weight] : readers_.neurons[slot]) {
        visit(neuron);
        if (weight == 0 || !is_bounded) {
            ceilings_[neuron] = Wide{1} << 120;
        } else {
            ceilings_[neuron] += Wide{weight} * (weight > 0 ? ceiling : floor);
        }
    }
}

void Summer::add(Sum& sum, const Rational& weight, const Sum& value) {
    if (value.constant == 1) {
        sum.constant += weight;
    } else if (value.constant != 0) {
        product_ = weight * value.constant;
        sum.constant += product_;
    }
    for (const auto& [index, factor] : value.terms) {
        product_ = weight * factor;
        const auto same =
            std::ranges::find(sum.terms, index, &decltype(sum.terms)::value_type::first);
        if (same == sum.terms.end()) {
            sum.terms.emplace_back(index, product_);
        } else {
            same->second += product_;
        }
    }
}

void Summer::evaluate(const Form& form, Sum& sum) {
    sum.constant = form.bias;
    const auto slot_of = [&](const Term& term) { return net_.slot(term.source); };
    if (form.terms.size() < long_form * used_) {
        for (const Term& term : form.terms) {
            const std::uint32_t place = places_[slot_of(term)];
            if (place != 0) add(sum, term.weight, values_[place - 1]);
        }
    } else {
        for (const Sum& value : std::span(values_).first(used_)) {
            const auto term = std::ranges::lower_bound(form.terms, value.neuron, {}, slot_of);
            if (term != form.terms.end() && slot_of(*term) == value.neuron)
                add(sum, term->weight, value);
        }
    }
    std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
}

void Summer::operate(const Let& let, Sum& sum) {
    if (let.has_operands()) {
        const auto operand = [&](Signal signal) {
            const std::uint32_t place = places_[net_.slot(signal)];
            return place == 0 ? Rational() : values_[place - 1].constant;
        };
        sum.constant = apply(let.operation, operand(let.left()), operand(let.right()));
        return;
    }
    evaluate(let.form, sum);
    if (let.operation == Operation::clamp) sum.constant = saturate(sum.constant);
    if (let.operation == Operation::curve) sum.constant = curve_at(let.curve, sum.constant);
}

void Summer::evaluate_lets(const std::vector<Varying>& varying) {
    Range range;
    for (std::size_t i = 0; (i = let_is_read_.find('\1', i)) != std::string::npos; ++i) {
        const std::size_t slot = net_.slot(let_signal(i));
        Sum& value = fresh(slot);
        if (!varying.empty() && net_.lets[i].operation != Operation::sum)
            net_.require_first_order("a proof over ranges of neurons");
        operate(net_.lets[i], value);
        if (value.terms.empty()) {
            if (value.constant != 0) spread(slot, value.constant, value.constant);
            continue;
        }
        range.low = range.high = value.constant;
        for (const auto& [index, weight] : value.terms) {
            const Range& of = varying[index].range;
            range.low += weight * (weight > 0 ? of.low : of.high);
            range.high += weight * (weight > 0 ? of.high : of.low);
        }
        spread(slot, range.low, range.high);
    }
}

std::vector<Sum> Summer::sums(const SparseState& constants, const std::vector<Varying>& varying,
                              std::span<const Rational> inputs) {
    const auto set = [&](std::size_t slot, const Rational& value) {
        if (value == 0) return;
        fresh(slot).constant = value;
        spread(slot, value, value);
    };
    clear();
    for (const std::uint32_t neuron : readers_.unprompted) visit(neuron);
    for (std::size_t i = 0; i < inputs.size(); ++i) set(i, inputs[i]);
    for (const auto& [neuron, value] : constants) set(net_.slot(neuron_signal(neuron)), value);
    for (std::size_t i = 0; i < varying.size(); ++i) {
        const std::size_t slot = net_.slot(neuron_signal(varying[i].neuron));
        Sum& value = fresh(slot);
        value.constant = 0;
        value.terms.emplace_back(i, 1);
        spread(slot, varying[i].range.low, varying[i].range.high);
    }
    evaluate_lets(varying);

    for (const std::uint32_t neuron : visited_) {
        is_visited_[neuron] = 0;
        for (const auto& [slot, weight] : readers_.gated_terms[neuron])
            ceilings_[neuron] += Wide{weight} * highs_[slot];
    }
    std::erase_if(visited_, [&](std::uint32_t neuron) { return ceilings_[neuron] <= 0; });
    std::ranges::sort(visited_);
    std::vector<Sum> found(visited_.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        found[i].neuron = visited_[i];
        evaluate(net_.neurons[visited_[i]].form, found[i]);
    }
    return found;
}

SparseState Summer::step(const SparseState& state, std::span<const Rational> inputs) {
    std::vector<Sum> found = sums(state, {}, inputs);
    SparseState next;
    next.reserve(found.size());
    for (Sum& sum : found) {
        if (sum.constant > 1) sum.constant = 1;
        if (sum.constant > 0) next.emplace_back(sum.neuron, std::move(sum.constant));
    }
    return next;
}

}  // namespace satlin::proof

namespace satlin {

SparseState to_sparse(const State& state) {
    SparseState sparse;
    for (std::size_t neuron = 0; neuron < state.size(); ++neuron) {
        if (state[neuron] != 0) sparse.emplace_back(neuron, state[neuron]);
    }
    return sparse;
}

State to_dense(const SparseState& sparse, std::size_t neurons) {
    State state(neurons);
    for (const auto& [neuron, value] : sparse) state[neuron] = value;
    return state;
}

Rational value_in(const SparseState& state, std::size_t neuron) {
    const auto found = std::ranges::lower_bound(state, neuron, {}, &SparseState::value_type::first);
    return found != state.end() && found->first == neuron ? found->second : 0;
}

bool is_set(const SparseState& state, std::optional<std::size_t> neuron) {
    return std::ranges::any_of(
        state, [&](const auto& entry) { return entry.first == neuron && entry.second == 1; });
}

}  // namespace satlin
