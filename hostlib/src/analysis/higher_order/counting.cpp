#include <algorithm>
#include <cmath>

#include "analysis/higher_order.hpp"
#include "analysis/higher_order/analysis.hpp"
#include "satlin/support/error.hpp"

namespace satlin::higher_order {
namespace {

/// Counts stop here, far above any that a run may have.
constexpr Bits unbounded = Bits{1} << 40;
constexpr std::uint64_t counting_work = 2'000'000;
constexpr int most_narrowings = 64;

Bits plus(Bits a, Bits b) {
    return a == unbounded || b == unbounded ? unbounded : std::clamp(a + b, -unbounded, unbounded);
}

/// A value is a multiple of 2^-places, and its magnitude is at most 2^top.
struct Size {
    Bits places = 0;
    Bits top = 0;
};

/// Counts the binary places of each signal from those of the neurons.
class PlaceCounter {
public:
    /// Without sets, the counts hold whatever the neurons' values.
    PlaceCounter(const Net& net, const Sets& sets) : net_(net), sets_(sets), sizes_(net.slots()) {
        for (std::size_t i = 0; i < net.inputs.size(); ++i) {
            sizes_[i].places = net.inputs[i].fraction_bits;
        }
        for (const Neuron& neuron : net.neurons) add_row(neuron.form);
        for (const Let& let : net.lets) add_row(let.form);
    }

    /// Each neuron's places after a tick, given those before it.
    std::vector<Bits> tick(const std::vector<Bits>& places) {
        for (std::size_t i = 0; i < places.size(); ++i) {
            sizes_[net_.slot(neuron_signal(i))].places = places[i];
        }
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            sizes_[net_.slot(let_signal(i))] = size_of_let(i);
        }
        std::vector<Bits> next(places.size());
        for (std::size_t i = 0; i < next.size(); ++i) {
            next[i] = size_of(rows_[i]).places;
            if (sets_.empty()) continue;
            next[i] =
                std::min(next[i], std::max<Bits>(sets_[net_.slot(neuron_signal(i))].places, 0));
        }
        return next;
    }

    /// In the last tick counted.
    Bits places_of_let(std::size_t let) const { return sizes_[net_.slot(let_signal(let))].places; }

    std::uint64_t affordable_ticks() const {
        return std::max<std::uint64_t>(counting_work / work_, 8);
    }

private:
    struct Row {
        /// The bias's places, and the top of the sum of all the magnitudes.
        Size own;
        /// Each term's slot, and the places that its weight adds.
        std::vector<std::pair<std::size_t, Bits>> gains;
    };

    void add_row(const Form& form) {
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

    Size size_of(const Row& row) const {
        Size size{row.own.places, 0};
        for (const auto& [slot, gain] : row.gains) {
            size.places = std::max(size.places, plus(sizes_[slot].places, gain));
            size.top = std::max(size.top, sizes_[slot].top);
        }
        return {size.places, plus(size.top, row.own.top)};
    }

    Size size_of_let(std::size_t index) const {
        const Let& let = net_.lets[index];
        // Without sets, it is cut as the neurons are.
        if (let.is_activation() && sets_.empty())
            return {sizes_[net_.slot(neuron_signal(0))].places, 0};
        Size size = !let.has_operands() ? size_of(rows_[net_.neurons.size() + index])
                                        : size_of(let.operation, sizes_[net_.slot(let.left())],
                                                  sizes_[net_.slot(let.right())]);
        if (sets_.empty()) return size;
        const double most = sets_[net_.slot(let_signal(index))].greatest_magnitude();
        if (most < infinity)
            size.top = std::min<Bits>(size.top, most <= 1 ? 0 : std::ilogb(most) + 1);
        return size;
    }

    /// An exact quotient is a quotient of odd parts, times a power of two.
    static Size size_of(Operation operation, const Size& left, const Size& right) {
        if (operation == Operation::product) {
            return {plus(left.places, right.places), plus(left.top, right.top)};
        }
        if (operation == Operation::quotient) {
            return {plus(left.places, right.top), plus(left.top, right.places)};
        }
        return {std::min(left.places, right.places), plus(std::max(left.top, right.top), 1)};
    }

    const Net& net_;
    const Sets& sets_;
    /// The neurons, and then the lets.
    std::vector<Row> rows_;
    /// By slot.
    std::vector<Size> sizes_;
    std::uint64_t work_ = 1;
};

std::vector<Bits> initial_places(const Net& net) {
    std::vector<Bits> places;
    places.reserve(net.neurons.size());
    for (const Neuron& neuron : net.neurons) places.push_back(fraction_bits(neuron.init));
    return places;
}

/// Raises `places` to cover one more tick, and returns whether any rose. With `jumps`, those that
/// do are taken to rise for ever.
bool cover_tick(PlaceCounter& counter, std::vector<Bits>& places, bool jumps) {
    const std::vector<Bits> next = counter.tick(places);
    bool rose = false;
    for (std::size_t i = 0; i < next.size(); ++i) {
        if (next[i] <= places[i]) continue;
        places[i] = jumps ? unbounded : next[i];
        rose = true;
    }
    return rose;
}

/// Places that are enough for each neuron over the horizon, or `unbounded`.
std::vector<Bits> places_needed(const Net& net, PlaceCounter& counter,
                                std::optional<std::uint64_t> ticks) {
    const std::vector<Bits> start = initial_places(net);
    const std::uint64_t affordable = counter.affordable_ticks();
    const bool is_counted = ticks && *ticks <= affordable;
    const std::uint64_t rounds = is_counted ? *ticks : std::min(affordable, start.size() + 1);
    std::vector<Bits> places = start;
    for (std::uint64_t t = 0; t < rounds; ++t) {
        if (!cover_tick(counter, places, false)) return places;
    }
    if (is_counted) return places;
    for (std::uint64_t t = 0; cover_tick(counter, places, true); ++t) {
        if (t == affordable) std::ranges::fill(places, unbounded);
    }
    // An AND with a short mask bounds a loop that would otherwise grow.
    for (int pass = 0; pass < most_narrowings; ++pass) {
        std::vector<Bits> next = counter.tick(places);
        for (std::size_t i = 0; i < next.size(); ++i) next[i] = std::max(next[i], start[i]);
        if (std::exchange(places, next) == next) break;
    }
    return places;
}

Bits choose_cap(const Net& net, const std::vector<Bits>& needed, const Budget& budget) {
    const std::vector<Bits> start = initial_places(net);
    const auto longest = std::ranges::max_element(start);
    if (budget.cells) {
        const Bits cap = std::min(static_cast<Bits>(*budget.cells), max_value_bits);
        if (*longest <= cap) return cap;
        throw LimitError("'{}' starts with {} fraction bits, but has only {} cells",
                         net.neurons[longest - start.begin()].name, *longest, cap);
    }
    Bits cap = std::max<Bits>(*longest, 1);
    for (const Bits bits : needed) {
        cap = std::max(cap, std::cmp_less_equal(bits, default_cells) ? bits : default_capped_bits);
    }
    return cap;
}

std::string reason_for(const NeuronPlan& neuron, const Plan& plan) {
    if (neuron.growth == Growth::capped) return "may need more; a bit lost is out of space";
    if (neuron.low_bits == LowBits::checked && plan.ticks) {
        return fmt::format("enough for {} ticks", *plan.ticks);
    }
    return neuron.fraction_bits == 0 ? "Boolean" : "no loop adds bits";
}

}  // namespace

void size_exactly(Plan& plan, const Sets& sets, const Budget& budget) {
    const Net& net = plan.net;
    PlaceCounter counter(net, sets);
    const std::vector<Bits> needed = places_needed(net, counter, plan.ticks);
    const Bits cap = choose_cap(net, needed, budget);
    plan.cells = cap;
    std::vector<Bits> places = needed;
    for (Bits& bits : places) bits = std::min(bits, cap);
    const std::vector<Bits> offered = counter.tick(places);
    for (std::size_t i = 0; i < places.size(); ++i) {
        NeuronPlan& neuron = plan.neurons[i] = {.fraction_bits = places[i]};
        neuron.reaches_one = hull(sets[net.slot(neuron_signal(i))].parts).high == End{1};
        if (offered[i] > places[i]) neuron.low_bits = LowBits::checked;
        if (needed[i] > cap) neuron.growth = Growth::capped;
        neuron.reason = reason_for(neuron, plan);
    }
    const std::vector<bool> is_exact = divides_by_single_bits(net, sets);
    for (auto& [let, quotient] : plan.lets) {
        if (net.lets[let].is_activation()) {
            quotient = {counter.places_of_let(let), LowBits::zero, false, "keeps every bit"};
            continue;
        }
        quotient = {counter.places_of_let(let), is_exact[let] ? LowBits::zero : LowBits::checked,
                    sets[net.slot(net.lets[let].right())].may_be_zero(),
                    is_exact[let] ? "exact: it divides by powers of two"
                                  : "not proved exact in binary; a remainder is out of space"};
    }
}

void size_truncated_quotients(Plan& plan, Bits bits) {
    const Sets none;
    PlaceCounter counter(plan.net, none);
    counter.tick(std::vector(plan.neurons.size(), bits));
    for (std::size_t i = 0; i < plan.net.lets.size(); ++i) {
        if (plan.net.lets[i].operation != Operation::quotient) continue;
        plan.lets[i] = {std::max(bits, counter.places_of_let(i)), LowBits::truncated, true,
                        "as asked"};
    }
}

}  // namespace satlin::higher_order

std::uint64_t satlin::ticks_that_fit(const Plan& plan) {
    const auto sets = signal_sets(plan.net, plan.input_range);
    higher_order::PlaceCounter counter(plan.net, sets);
    std::vector<Bits> places = higher_order::initial_places(plan.net);
    std::uint64_t ticks = 0;
    for (; ticks < counter.affordable_ticks(); ++ticks) {
        higher_order::cover_tick(counter, places, false);
        if (!std::ranges::equal(places, plan.neurons, std::less_equal(), {},
                                &NeuronPlan::fraction_bits))
            break;
    }
    return ticks;
}
