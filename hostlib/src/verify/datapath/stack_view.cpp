#include "verify/datapath/stack_view.hpp"

#include <algorithm>

#include "verify/datapath/read_back.hpp"

namespace satlin::checking {
namespace {

using exploring::one;
using exploring::plus;
using exploring::power_of_two;
using exploring::times;

Bits exponent_of(Fixed value) {
    return std::countr_zero(static_cast<std::uint64_t>(value)) - exploring::point;
}

Bits places_in(Fixed value) {
    return -exponent_of(value | one);
}

int growth_of(TailMove move) {
    return move == TailMove::spill ? 1 : move == TailMove::fill ? -1 : 0;
}

}  // namespace

StackView::StackView(const Net& net, const StackClaim& claim, const Datapath& datapath)
    : net_(net),
      claim_(claim),
      datapath_(datapath),
      digit_bits_(std::countr_zero(claim.base)),
      weights_(net.neurons.size()),
      copies_(claim.copies.begin(), claim.copies.end()) {
    const Form form = without_lets(net, claim.value);
    bool usable = claim.base > 1 && std::has_single_bit(claim.base) && is_dyadic(form.bias) &&
                  claim.digits.back() < claim.base;
    bias_ = exploring::to_fixed(form.bias);
    for (const auto& [source, weight] : form.terms) {
        usable = usable && source.kind == Signal::Kind::neuron && is_dyadic(weight);
        if (usable) weights_[source.index] = exploring::to_fixed(weight);
    }
    for (const StackClaim& other : net.stacks) {
        for (const std::size_t copy : other.copies) {
            const auto weight = static_cast<std::uint64_t>(std::max<Fixed>(weights_[copy], 0));
            usable =
                usable && (&other == &claim ? std::has_single_bit(weight) : weights_[copy] == 0);
        }
    }
    if (!usable)
        throw Gap("the claim about stack '{}' is not of a form that can be proved", name());
    find_tail();
}

void StackView::find_tail() {
    const auto is_plain = [&](std::uint32_t copy) { return !datapath_.registers[copy].copy; };
    if (std::ranges::all_of(copies_, is_plain)) return;
    std::erase_if(copies_, is_plain);
    const auto tail_of = [&](const Register& neuron) {
        return neuron.copy ? &datapath_.tails[neuron.copy->tail] : nullptr;
    };
    tail_ = tail_of(datapath_.registers[copies_.front()]);
    window_ = static_cast<std::uint32_t>(std::max<Bits>(places(copies_.front()), 0) / digit_bits_);
    for (const std::uint32_t copy : copies_) {
        if (tail_of(datapath_.registers[copy]) != tail_ || places(copy) != window_ * digit_bits_) {
            throw Gap("'{}' does not end where the tail of '{}' begins", name(copy), name());
        }
    }
    const auto is_stored = [&](std::uint32_t digit) {
        return std::countr_zero(digit) >= tail_->zero_bits;
    };
    if (tail_->digit_bits != digit_bits_ || !std::ranges::all_of(claim_.digits, is_stored) ||
        std::cmp_not_equal(std::ranges::count(datapath_.registers, tail_, tail_of),
                           copies_.size())) {
        throw Gap("the tail of '{}' does not hold just that stack's digits", name());
    }
}

Fixed StackView::rest(const Values& values) const {
    Fixed sum = bias_;
    for (const auto& [neuron, value] : values) sum = plus(sum, times(weights_[neuron], value));
    return sum;
}

Fixed StackView::share(std::uint32_t holder) const {
    return power_of_two(-exponent_of(weights_[holder]));
}

Bits StackView::places(std::uint32_t copy) const {
    return datapath_.registers[copy].format.fraction - exponent_of(weights_[copy]);
}

bool StackView::is_digit(std::uint32_t digit) const {
    return std::ranges::binary_search(claim_.digits, digit);
}

Held StackView::start(const State& state, const Values& values) {
    std::vector<std::uint32_t> holders;
    for (const std::uint32_t copy : copies_) {
        const std::optional<Copy>& part = datapath_.registers[copy].copy;
        if (part && !part->initially_live && state[copy] != 0) {
            throw Gap("'{}' is not live at reset", name(copy));
        }
        if (part ? part->initially_live : state[copy] != 0) holders.push_back(copy);
    }
    if (holders.empty() && tail_ == nullptr) holders.push_back(copies_.front());
    if (holders.size() != 1) throw Gap("stack '{}' does not start in one copy", name());

    const Rational value =
        to_rational(rest(values)) + to_rational(weights_[holders[0]]) * state[holders[0]];
    const std::optional<Digits> digits = stack_digits(value, claim_.base);
    if (!digits || !std::ranges::all_of(*digits, [&](auto digit) { return is_digit(digit); })) {
        throw Gap("stack '{}' does not start as a string of its digits", name());
    }
    KnownTop top{0, 0, digits->size() < 2, digit_bits_};
    for (; top.count < std::min<std::size_t>(digits->size(), 2); ++top.count) {
        top.prefix += (*digits)[top.count] * top.place(top.count + 1);
    }
    // A stack of two digits or more stands for all that begin like it, so it limits the cells. A
    // shorter one only has to fit its register.
    if (!top.ended) {
        note_room(holders[0], 0);
    } else if (fraction_bits(state[holders[0]]) > datapath_.registers[holders[0]].format.fraction &&
               tail_ == nullptr) {
        throw Gap("'{}' is too narrow for its initial value", name(holders[0]));
    }
    return settle(holders[0], top, rest(values));
}

/// `added` is what the sum adds to the stack, beyond scaling what the register had.
void StackView::check_keeps_digits(std::uint32_t from, std::uint32_t to, Fixed added,
                                   int growth) const {
    const Register& taker = datapath_.registers[to];
    const Bits moved = growth * digit_bits_;
    if (!taker.copy) {
        if (taker.low_bits == LowBits::checked) return;
        if (std::max(places(from) + moved, places_in(added)) <= places(to)) return;
        throw Gap("'{}' can drop a digit of stack '{}'", name(to), name());
    }
    if (growth != growth_of(taker.copy->move)) {
        throw Gap("'{}' does not move the tail as its weights move stack '{}'", name(to), name());
    }
    if (places_in(added) > places(to) + moved ||
        (growth > 0 && taker.low_bits == LowBits::checked)) {
        throw Gap("the sum of '{}' reaches below its window", name(to));
    }
}

std::optional<Held> StackView::carry(const Held& from, std::uint32_t to, Fixed offset, Fixed slope,
                                     const Values& values) {
    const Fixed factor = times(weights_[to], slope);
    const int growth = factor < one ? 1 : factor > one ? -1 : 0;
    if (factor != power_of_two(-growth * digit_bits_)) {
        throw Gap("'{}' is not a push, a pop or a copy of stack '{}'", name(to), name());
    }
    const Fixed added = times(weights_[to], offset);
    check_keeps_digits(from.holder, to, added, growth);

    KnownTop top = from.top;
    top.prefix = plus(plus(rest(values), added), times(factor, top.prefix));
    const auto length = static_cast<int>(top.length_of(top.prefix));
    const int known = static_cast<int>(top.count) + growth;
    if (!top.ended && known < length) return std::nullopt;
    top.count = static_cast<std::uint32_t>(top.ended ? length : known);
    note_room(to, growth);
    return settle(to, top, rest(values));
}

Held StackView::restart(std::uint32_t to, Fixed value, const Values& values) {
    const Register& taker = datapath_.registers[to];
    const bool refuses = !taker.copy && taker.low_bits == LowBits::checked;
    if (!refuses && places_in(value) > taker.format.fraction) {
        throw Gap("'{}' is too narrow for the stack that it starts", name(to));
    }
    KnownTop top{plus(rest(values), times(weights_[to], value)), 0, true, digit_bits_};
    top.count = top.length_of(top.prefix);
    note_room(to, 0);
    return settle(to, top, rest(values));
}

Held StackView::settle(std::uint32_t holder, KnownTop top, Fixed rest) const {
    bool valid = top.prefix >= 0 && top.prefix < one;
    for (std::uint32_t depth = 0; valid && depth < top.count; ++depth) {
        valid = is_digit(top.digit(depth));
    }
    if (!valid) throw Gap("stack '{}' can stop being a string of its digits", name());
    if (places_in(rest) > std::max<Bits>(places(holder), 0)) {
        throw Gap("'{}' is too narrow for what other neurons add to stack '{}'", name(holder),
                  name());
    }
    return {holder, top};
}

void StackView::note_room(std::uint32_t holder, int growth) {
    if (tail_ != nullptr) {
        cells_ = window_ + tail_->capacity;
        return;
    }
    // The last digit's low zeros need no room, and after a pop the stack is a digit short of full.
    Bits zeros = digit_bits_ - 1;
    for (const std::uint32_t digit : claim_.digits)
        zeros = std::min<Bits>(zeros, std::countr_zero(digit));
    const Bits digits =
        places(holder) < 0 ? 0 : (places(holder) + zeros) / digit_bits_ + (growth < 0 ? 1 : 0);
    cells_ = std::min(cells_, static_cast<std::uint64_t>(digits));
}

std::vector<KnownTop> StackView::cases(const KnownTop& top) const {
    std::vector<KnownTop> all;
    if (!is_digit(0)) all.push_back({top.prefix, top.count, true, digit_bits_});
    for (const std::uint32_t digit : claim_.digits) {
        all.push_back(
            {top.prefix + digit * top.place(top.count + 1), top.count + 1, false, digit_bits_});
    }
    return all;
}

KnownTop StackView::in_window(const KnownTop& top) const {
    if (tail_ == nullptr || top.count <= window_) return top;
    return {top.prefix - top.prefix % top.place(window_), window_, true, digit_bits_};
}

}  // namespace satlin::checking
