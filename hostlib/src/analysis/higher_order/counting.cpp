// Exact widths for a higher-order net, whose fraction bits may double in each tick.

#include <algorithm>
#include <utility>

#include "analysis/higher_order.hpp"
#include "analysis/place_counter.hpp"
#include "satlin/support/error.hpp"

namespace satlin::higher_order {
namespace {

constexpr Bits unbounded = PlaceCounter::unbounded;
constexpr std::uint64_t counting_work = 2'000'000;
constexpr int most_narrowings = 64;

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
std::vector<Bits> places_needed(PlaceCounter& counter, std::optional<std::uint64_t> ticks) {
    const std::vector<Bits> start = counter.initial();
    const std::uint64_t affordable = counter.ticks_for(counting_work);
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

Bits choose_cap(const Net& net, const std::vector<Bits>& start, const std::vector<Bits>& needed,
                const Budget& budget) {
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

Plan exact_plan(const Net& net, const Budget& budget) {
    Plan plan = unsized_plan(net, budget.input_range);
    plan.ticks = budget.ticks;
    if (!net.stacks.empty()) plan.unproved_claim = "the net is not first-order";
    const Sets sets = signal_sets(net, budget.input_range);
    PlaceCounter counter(net, sets);
    const std::vector<Bits> needed = places_needed(counter, plan.ticks);
    const Bits cap = choose_cap(net, counter.initial(), needed, budget);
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
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        if (net.lets[i].is_activation() || net.lets[i].operation == Operation::quotient)
            plan.lets[i] = {counter.places_of_let(i), LowBits::zero, false, "keeps every bit"};
    }
    classify_quotients(plan, sets, budget);
    return plan;
}

void size_truncated_quotients(Plan& plan, Bits bits) {
    PlaceCounter counter(plan.net);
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
    PlaceCounter counter(plan.net, sets);
    std::vector<Bits> places = counter.initial();
    std::uint64_t ticks = 0;
    for (; ticks < counter.ticks_for(higher_order::counting_work); ++ticks) {
        higher_order::cover_tick(counter, places, false);
        if (!std::ranges::equal(places, plan.neurons, std::less_equal(), {},
                                &NeuronPlan::fraction_bits))
            break;
    }
    return ticks;
}
