#include "check/machine/sums.hpp"

#include <algorithm>

namespace satlin::proof {
namespace {

constexpr Bits point = 16;
/// Stands for any bound beyond it. With weights of 31 bits, no sum of products passes 2^110.
constexpr std::int64_t huge = std::int64_t{1} << 56;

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

Readers::Readers(const Net& source) : net(source), neurons(net.slots()), lets(net.slots()) {
    Integer scratch;
    for (std::uint32_t i = 0; i < net.neurons.size(); ++i) {
        const Form& form = net.neurons[i].form;
        biases.push_back(to_fixed(form.bias, mpz_cdiv_q, scratch));
        if (form.bias > 0) unprompted.push_back(i);
        for (const Term& term : form.terms) {
            neurons[net.slot(term.source)].push_back({i, small_integer(term.weight)});
        }
    }
    for (std::uint32_t i = 0; i < net.lets.size(); ++i) {
        for (const Term& term : net.lets[i].form.terms) lets[net.slot(term.source)].push_back(i);
    }
}

Summer::Summer(const Readers& readers)
    : readers_(readers),
      net_(readers.net),
      places_(net_.slots()),
      let_is_read_(net_.lets.size()),
      is_visited_(net_.neurons.size()),
      ceilings_(net_.neurons.size()) {}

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
    if (readers_.neurons[slot].empty()) return;
    const std::int64_t floor = to_fixed(low, mpz_fdiv_q, rounded_);
    const std::int64_t ceiling = to_fixed(high, mpz_cdiv_q, rounded_);
    const bool is_bounded = floor > -huge && ceiling < huge;
    for (const auto [neuron, weight] : readers_.neurons[slot]) {
        visit(neuron);
        if (weight == 0 || !is_bounded) {
            ceilings_[neuron] = Wide{1} << 120;
        } else {
            ceilings_[neuron] += Wide{weight} * (weight > 0 ? ceiling : floor);
        }
    }
}

void Summer::evaluate(const Form& form, Sum& sum) {
    sum.constant = form.bias;
    for (const auto& [source, weight] : form.terms) {
        const std::uint32_t place = places_[net_.slot(source)];
        if (place == 0) continue;
        const Sum& value = values_[place - 1];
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
    std::erase_if(sum.terms, [](const auto& term) { return term.second == 0; });
}

void Summer::evaluate_lets(const std::vector<Varying>& varying) {
    Range range;
    for (std::size_t i = 0; i < net_.lets.size(); ++i) {
        const Form& form = net_.lets[i].form;
        if (std::exchange(let_is_read_[i], 0) == 0 && form.bias == 0) continue;
        const std::size_t slot = net_.slot(let_signal(i));
        Sum& value = fresh(slot);
        evaluate(form, value);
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

    for (const std::uint32_t neuron : visited_) is_visited_[neuron] = 0;
    std::erase_if(visited_, [&](std::uint32_t neuron) { return ceilings_[neuron] <= 0; });
    std::ranges::sort(visited_);
    std::vector<Sum> found(visited_.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        found[i].neuron = visited_[i];
        evaluate(net_.neurons[visited_[i]].form, found[i]);
    }
    visited_.clear();
    for (; used_ > 0; --used_) places_[values_[used_ - 1].neuron] = 0;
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

bool is_set(const SparseState& state, std::optional<std::size_t> neuron) {
    return std::ranges::any_of(
        state, [&](const auto& entry) { return entry.first == neuron && entry.second == 1; });
}

}  // namespace satlin::proof
