#include "verify/symbolic/folded_state.hpp"

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "verify/symbolic/sums.hpp"

namespace satlin::symbolic {
namespace {

Bits counter_bits(const Datapath& datapath) {
    const std::optional<std::uint64_t> horizon = datapath.plan->horizon();
    return horizon ? bit_length(*horizon | 1) : 0;
}

/// Adds what a copy of a stack does to its tail, and its live bit. Returns its value.
Word carry_stack(Algebra& algebra, const Datapath& datapath, const Held& held, std::size_t index,
                 const Copy& copy, const Word& sum, Word value, Outcome& outcome) {
    const Register& neuron = datapath.registers[index];
    const Tail& tail = datapath.tails[copy.tail];
    Bit fed = low;
    for (const std::size_t feeder : copy.feeders) fed = algebra.either(fed, held.live[feeder]);
    const Bit carried = algebra.choose(sum.back(), low, fed);
    outcome.next.live[index] =
        copy.restarts ? algebra.choose(sum.back(), low, algebra.either(fed, algebra.any(sum)))
                      : carried;
    Move& move = outcome.moves[copy.tail];
    move.keep = algebra.either(move.keep, carried);
    if (copy.move == TailMove::spill) {
        const Bits below = neuron.sum.format.fraction - neuron.format.fraction - stored_bits(tail);
        move.spill = algebra.either(move.spill, carried);
        move.digit = algebra.choose(carried, slice(sum, below, stored_bits(tail)), move.digit);
    } else if (copy.move == TailMove::fill) {
        move.fill = algebra.either(move.fill, carried);
        const Word top =
            slice(with_zero_sign(held.tops[copy.tail]), -unstored_bits(tail), std::ssize(value));
        for (std::size_t k = 0; k < value.size(); ++k)
            value[k] = algebra.either(algebra.both(carried, top[k]), value[k]);
    }
    return value;
}

}  // namespace

Held Held::at_reset(const Datapath& datapath) {
    const DatapathState state = reset_state(datapath);
    Held held{.ticks = Word(counter_bits(datapath))};
    for (std::size_t i = 0; i < state.registers.size(); ++i) {
        held.registers.push_back(word_of(state.registers[i], datapath.registers[i].format.width));
        held.live.push_back(state.live[i] ? high : low);
    }
    return held;
}

Held Held::any(Algebra& algebra, const Datapath& datapath) {
    Held held{.ticks = algebra.variables(counter_bits(datapath))};
    Word none_yet(datapath.tails.size(), high);
    for (const Register& neuron : datapath.registers) {
        Bit& live = held.live.emplace_back(low);
        if (!neuron.copy) continue;
        Bit& is_free = none_yet[neuron.copy->tail];
        live = algebra.both(is_free, algebra.variable());
        is_free = algebra.choose(live, low, is_free);
    }
    for (const Tail& tail : datapath.tails) {
        held.full.push_back(algebra.variable());
        held.tops.push_back(algebra.variables(stored_bits(tail)));
    }
    for (const Register& neuron : datapath.registers)
        held.registers.push_back(algebra.variables(neuron.format.width));
    return held;
}

Word broken_conditions(Algebra& algebra, const Datapath& datapath, const Held& held,
                       const std::vector<Word>& inputs) {
    Word broken{low, low};
    // The horizon is the first count that has all of the horizon's 1 bits, and the count stops
    // there.
    if (const std::optional<std::uint64_t> horizon = datapath.plan->horizon()) {
        broken[0] = high;
        for (std::size_t k = 0; k < held.ticks.size(); ++k) {
            if ((*horizon >> k) % 2 != 0) broken[0] = algebra.both(broken[0], held.ticks[k]);
        }
    }
    for (std::size_t i = inputs.size(); i-- > 0;) {
        const auto [first, last] = input_grid(datapath.net().inputs[i], datapath.plan->input_range);
        const Bits width = std::ssize(inputs[i]);
        const Bit outside = algebra.either(algebra.less(inputs[i], word_of(first, width)),
                                           algebra.less(word_of(last, width), inputs[i]));
        broken[1] = algebra.either(outside, broken[1]);
    }
    return broken;
}

Outcome outcome_of(Algebra& algebra, const Datapath& datapath, const Held& held,
                   const std::vector<Word>& inputs) {
    const std::vector<Word> sums =
        register_sums(algebra, datapath, inputs, held.registers, Rounding::carries_in);
    Outcome outcome{.next = held};
    outcome.next.ticks = algebra.ripple(held.ticks, word_of(1, std::ssize(held.ticks)));
    for (const Tail& tail : datapath.tails)
        outcome.moves.push_back({.digit = Word(stored_bits(tail))});
    Word some_live(datapath.tails.size());
    Bit no_room = low;
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        const auto [width, fraction, is_signed] = neuron.format;
        const Bits point = neuron.sum.format.fraction;
        const Bit is_one = reaches_one(algebra, sums[i], point);
        outcome.fits.push_back(width > fraction ? high : algebra.invert(is_one));
        if (datapath.net().halt == i) outcome.halts = is_one;
        if (neuron.low_bits == LowBits::checked) {
            const Word dropped =
                slice(clamped(algebra, sums[i], point, point), 0, point - fraction);
            no_room = algebra.either(no_room, algebra.any(dropped));
        }
        Word& value = outcome.next.registers[i];
        value = slice(with_zero_sign(clamped(algebra, sums[i], point, fraction)), 0, width);
        if (!neuron.copy) continue;
        value = carry_stack(algebra, datapath, held, i, *neuron.copy, sums[i], value, outcome);
        Bit& some = some_live[neuron.copy->tail];
        const Bit live = outcome.next.live[i];
        outcome.one_copy = algebra.choose(algebra.both(some, live), low, outcome.one_copy);
        some = algebra.either(some, live);
    }
    for (std::size_t t = 0; t < held.full.size(); ++t)
        no_room = algebra.either(no_room, algebra.both(outcome.moves[t].spill, held.full[t]));
    outcome.taken = algebra.invert(no_room);
    return outcome;
}

}  // namespace satlin::symbolic
