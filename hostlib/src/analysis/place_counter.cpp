#include "analysis/place_counter.hpp"

#include <algorithm>
#include <cmath>

namespace satlin {
namespace {

Bits capped_sum(Bits a, Bits b) {
    constexpr Bits most = PlaceCounter::unbounded;
    return a == most || b == most ? most : std::clamp(a + b, -most, most);
}

}  // namespace

PlaceCounter::PlaceCounter(const Net& net, std::span<const ValueSet> sets)
    : net_(net), sets_(sets), sizes_(net.slots()) {
    for (std::size_t i = 0; i < net.inputs.size(); ++i)
        sizes_[i].places = net.inputs[i].fraction_bits;
    for (const Neuron& neuron : net.neurons) add_row(neuron.form);
    for (const Let& let : net.lets) add_row(let.form);
}

std::vector<Bits> PlaceCounter::initial() const {
    std::vector<Bits> places;
    places.reserve(net_.neurons.size());
    for (const Neuron& neuron : net_.neurons) places.push_back(fraction_bits(neuron.init));
    return places;
}

std::vector<Bits> PlaceCounter::tick(const std::vector<Bits>& places) {
    for (std::size_t i = 0; i < places.size(); ++i)
        sizes_[net_.slot(neuron_signal(i))].places = places[i];
    for (std::size_t i = 0; i < net_.lets.size(); ++i)
        sizes_[net_.slot(let_signal(i))] = size_of_let(i);
    std::vector<Bits> next(places.size());
    for (std::size_t i = 0; i < next.size(); ++i) {
        next[i] = size_of(rows_[i]).places;
        if (sets_.empty()) continue;
        next[i] = std::min(next[i], std::max<Bits>(sets_[net_.slot(neuron_signal(i))].places, 0));
    }
    return next;
}

void PlaceCounter::add_row(const Form& form) {
    Row row{{fraction_bits(form.bias)}, {}};
    Rational total = abs(form.bias);
    for (const auto& [source, weight] : form.terms) {
        row.gains.emplace_back(net_.slot(source), -lowest_bit(weight));
        total += abs(weight);
    }
    row.own.top = bit_length(floor(total));
    work_ += 1 + row.gains.size();
    rows_.push_back(std::move(row));
}

PlaceCounter::Size PlaceCounter::size_of(const Row& row) const {
    Size size{row.own.places, 0};
    for (const auto& [slot, gain] : row.gains) {
        size.places = std::max(size.places, capped_sum(sizes_[slot].places, gain));
        size.top = std::max(size.top, sizes_[slot].top);
    }
    return {size.places, capped_sum(size.top, row.own.top)};
}

PlaceCounter::Size PlaceCounter::size_of_let(std::size_t index) const {
    const Let& let = net_.lets[index];
    // A plan that gives no sets truncates its clamps and curves to the same width as its neurons.
    if (let.is_activation() && sets_.empty()) return {sizes_[net_.slot(neuron_signal(0))].places};
    Size size;
    if (let.has_operands()) {
        const Size left = sizes_[net_.slot(let.left())];
        const Size right = sizes_[net_.slot(let.right())];
        if (let.operation == Operation::product) {
            size = {capped_sum(left.places, right.places), capped_sum(left.top, right.top)};
        } else if (let.operation == Operation::quotient) {
            // An exact quotient is a quotient of odd parts, times a power of two.
            size = {capped_sum(left.places, right.top), capped_sum(left.top, right.places)};
        } else {
            size = {std::min(left.places, right.places),
                    capped_sum(std::max(left.top, right.top), 1)};
        }
    } else {
        size = size_of(rows_[net_.neurons.size() + index]);
    }
    if (sets_.empty()) return size;
    const double most = sets_[net_.slot(let_signal(index))].greatest_magnitude();
    if (most < infinity) size.top = std::min<Bits>(size.top, most <= 1 ? 0 : std::ilogb(most) + 1);
    return size;
}

}  // namespace satlin
