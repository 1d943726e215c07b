#include "verify/datapath/read_back.hpp"

#include <algorithm>

#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/datapath/step.hpp"

namespace satlin::checking {
namespace {

/// `lets` is how many of them the sum may read.
bool is_well_formed(const Datapath& datapath, const Sum& sum, std::size_t lets) {
    return sum.format.width > 0 && sum.constant_shift >= 0 &&
           (adds_up(sum) || sum.addends.size() == 2) &&
           std::ranges::all_of(sum.addends, [&](const Addend& addend) {
               const auto [kind, index] = addend.source;
               const std::size_t count = kind == Signal::Kind::input    ? datapath.inputs.size()
                                         : kind == Signal::Kind::neuron ? datapath.registers.size()
                                                                        : lets;
               return (sum.operation == Operation::bitwise_and ? addend.shift <= 0
                                                               : addend.shift >= 0) &&
                      index < count;
           });
}

bool is_well_formed(const Datapath& datapath, const Register& neuron) {
    const Bits dropped = neuron.sum.format.fraction - neuron.format.fraction;
    if (!is_well_formed(datapath, neuron.sum, datapath.lets.size()) ||
        neuron.sum.operation != Operation::sum || neuron.format.is_signed ||
        neuron.format.fraction < 0 || dropped < 0 || !fits(neuron.format, neuron.init) ||
        neuron.init != rounded_down(neuron.init, neuron.format.fraction)) {
        return false;
    }
    if (!neuron.copy) return true;
    const Copy& copy = *neuron.copy;
    const auto shares_tail = [&](std::size_t feeder) {
        if (feeder >= datapath.registers.size()) return false;
        const std::optional<Copy>& other = datapath.registers[feeder].copy;
        return other && other->tail == copy.tail;
    };
    return copy.tail < datapath.tails.size() && std::ranges::all_of(copy.feeders, shares_tail) &&
           (copy.move != TailMove::spill || dropped >= datapath.tails[copy.tail].digit_bits);
}

bool is_well_formed(const Tail& tail) {
    const auto is_digit = [&](std::uint32_t digit) { return digit >> tail.digit_bits == 0; };
    return tail.digit_bits > 0 && tail.digit_bits < 32 && tail.zero_bits >= 0 &&
           tail.zero_bits <= tail.digit_bits && tail.capacity > 0 &&
           tail.init.size() <= tail.capacity && std::ranges::all_of(tail.init, is_digit) &&
           (tail.init.empty() || tail.init.back() != 0);
}

Form form_of(const Datapath& datapath, const Sum& sum) {
    Form form = scaled(sum.constant, sum.constant_shift - sum.format.fraction);
    for (const Addend& addend : sum.addends) {
        const Bits exponent =
            addend.shift + datapath.format(addend.source).fraction - sum.format.fraction;
        form.terms.push_back({addend.source, scaled(addend.multiplier, exponent)});
    }
    form.normalise();
    return form;
}

/// Whether the operands' shifts put the point where the result has it, and lose no bit of it.
bool is_aligned(const Datapath& datapath, const Sum& let) {
    const Addend& left = let.addends.front();
    const Addend& right = let.addends.back();
    const Bits dropped = let.format.fraction - let.result.fraction;
    const Integer half = dropped > 0 ? Integer(1) << (dropped - 1) : Integer(0);
    if (let.constant << let.constant_shift != half || left.multiplier != 1 || right.multiplier != 1)
        return false;
    const Bits first = datapath.format(left.source).fraction + left.shift;
    const Bits second = datapath.format(right.source).fraction + right.shift;
    const Bits result = let.format.fraction;
    if (let.operation == Operation::product) return first + second == result;
    if (let.operation == Operation::quotient) return first - second == result;
    return first == result && second == result && std::max(left.shift, right.shift) == 0;
}

/// Whether the let's result can be made from its total, as its operation says.
bool has_sound_result(const Sum& let) {
    const Format& result = let.result;
    if ((let.operation == Operation::curve) != (let.table != nullptr) || result.fraction < 0 ||
        kept_fraction(let) > let.format.fraction) {
        return false;
    }
    if (let.operation >= Operation::clamp) {
        return !result.is_signed && result.width == result.fraction + 1 && let.format.is_signed &&
               top_exponent(let.format) > 0 &&
               (!let.table || let.table->fraction == result.fraction);
    }
    if (has_own_result(let)) return let.operation == Operation::product;
    return result.width == let.format.width && result.is_signed == let.format.is_signed;
}

Let let_of(const Datapath& datapath, const Sum& sum, std::string name) {
    if (adds_up(sum)) {
        return {std::move(name), form_of(datapath, sum), sum.operation,
                sum.table ? sum.table->curve : Curve{}};
    }
    Form operands = sum.addends.front().source;
    operands.terms.push_back({sum.addends.back().source, 1});
    return {std::move(name), std::move(operands), sum.operation};
}

}  // namespace

void check_shape(const Net& net, const Datapath& datapath) {
    const Net& own = datapath.net();
    if (datapath.inputs.size() != net.inputs.size() || own.inputs.size() != net.inputs.size() ||
        datapath.registers.size() != net.neurons.size() ||
        own.neurons.size() != net.neurons.size() || datapath.lets.size() != own.lets.size() ||
        own.outputs != net.outputs || own.halt != net.halt) {
        throw Gap("its inputs, neurons or outputs are not the net's");
    }
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i) {
        const Format& format = datapath.inputs[i];
        if (format.fraction != own.inputs[i].fraction_bits || !fits(format, 1)) {
            throw Gap("input '{}' has the wrong format", own.inputs[i].name);
        }
    }
    for (const Tail& tail : datapath.tails) {
        if (!is_well_formed(tail)) throw Gap("the tail of '{}' is malformed", tail.name);
    }
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) {
        const Sum& let = datapath.lets[i];
        if (!is_well_formed(datapath, let, i) || !has_sound_result(let) ||
            (!adds_up(let) && !is_aligned(datapath, let))) {
            throw Gap("the sum of '{}' is malformed", own.lets[i].name);
        }
    }
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        if (!is_well_formed(datapath, datapath.registers[i])) {
            throw Gap("the register of '{}' is malformed", own.neurons[i].name);
        }
    }
    // A port shows only its register, and not the digits in a tail.
    for (const std::size_t output : net.outputs) {
        if (datapath.registers[output].copy)
            throw Gap("the output '{}' has digits in a tail", own.neurons[output].name);
    }
}

Net read_back(const Datapath& datapath) {
    Net net = datapath.net();
    const State reset = neuron_values(datapath, reset_state(datapath));
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        net.lets[i] = let_of(datapath, datapath.lets[i], net.lets[i].name);
    }
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        net.neurons[i].form = form_of(datapath, datapath.registers[i].sum);
        net.neurons[i].init = reset[i];
    }
    return net;
}

bool have_same_forms(const Net& left, const Net& right) {
    return std::ranges::equal(left.neurons, right.neurons, {}, &Neuron::form, &Neuron::form) &&
           std::ranges::equal(left.lets, right.lets, {}, &Let::form, &Let::form) &&
           std::ranges::equal(left.lets, right.lets, {}, &Let::operation, &Let::operation) &&
           std::ranges::equal(left.lets, right.lets, {}, &Let::curve, &Let::curve);
}

bool fits(const Format& format, const Rational& value) {
    const Rational top = scaled(1, top_exponent(format));
    return value < top && (format.is_signed ? value >= -top : value >= 0);
}

}  // namespace satlin::checking
