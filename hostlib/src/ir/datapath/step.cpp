#include "ir/datapath/step.hpp"

#include <algorithm>

#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

Integer total(const Net& net, const Sum& sum, const std::vector<Integer>& signals) {
    thread_local Integer product;
    Integer result = sum.constant << sum.constant_shift;
    for (const Addend& addend : sum.addends) {
        const Integer& value = signals[net.slot(addend.source)];
        if (value == 0) continue;
        product = addend.multiplier * value;
        product <<= addend.shift;
        result += product;
    }
    return result;
}

Integer activate(const Sum& let, const Integer& sum) {
    const CurveTable* const table = let.table.get();
    const Bits kept = kept_fraction(let);
    const Integer cut = sum >> (let.format.fraction - kept);
    if (table == nullptr) return std::clamp<Integer>(cut, 0, Integer(1) << kept);
    return table->code(
        std::clamp<Integer>(cut, table->first_argument(), table->last_argument()).get_si());
}

/// Nothing if a quotient leaves a remainder that is checked.
std::optional<Integer> operate(const Net& net, const Sum& let,
                               const std::vector<Integer>& signals) {
    if (let.operation == Operation::sum) return total(net, let, signals);
    if (adds_up(let)) return activate(let, total(net, let, signals));
    const auto operand = [&](const Addend& addend) -> Integer {
        const Integer& value = signals[net.slot(addend.source)];
        if (addend.shift < 0) return value >> -addend.shift;
        return value << addend.shift;
    };
    const Integer left = operand(let.addends.front());
    const Integer right = operand(let.addends.back());
    if (let.operation == Operation::product) {
        return (left * right + (let.constant << let.constant_shift)) >>
               (let.format.fraction - let.result.fraction);
    }
    if (let.operation == Operation::bitwise_and) return left & right;
    if (right == 0) throw FaultError("a denominator is zero");
    if (let.low_bits == LowBits::checked && left % right != 0) return std::nullopt;
    return left / right;
}

/// Returns false if the tail is out of space.
bool move_tail(const Tail& tail, std::vector<std::uint32_t>& digits, const Register& copy,
               const Integer& sum, Integer& value) {
    if (copy.copy->move == TailMove::fill && !digits.empty()) {
        value |= digits.back();
        digits.pop_back();
    } else if (copy.copy->move == TailMove::spill) {
        const Bits below = copy.sum.format.fraction - copy.format.fraction - tail.digit_bits;
        const Integer digit = (sum >> below) - (value << tail.digit_bits);
        if (digits.empty() && digit == 0) return true;
        if (digits.size() == tail.capacity) return false;
        digits.push_back(digit.get_ui());
    }
    return true;
}

}  // namespace

DatapathState reset_state(const Datapath& datapath) {
    DatapathState state;
    for (const Register& neuron : datapath.registers) {
        state.registers.push_back(scaled(neuron.init, neuron.format.fraction).get_num());
        state.live.push_back(neuron.copy && neuron.copy->initially_live);
    }
    for (const Tail& tail : datapath.tails) {
        state.tails.emplace_back(tail.init.rbegin(), tail.init.rend());
    }
    return state;
}

bool step(const Datapath& datapath, DatapathState& state, std::span<const Integer> inputs) {
    const std::vector<Integer> sums = register_sums(datapath, state, inputs);
    return !sums.empty() && take_sums(datapath, state, sums);
}

std::vector<Integer> register_sums(const Datapath& datapath, const DatapathState& state,
                                   std::span<const Integer> inputs) {
    const Net& net = datapath.net();
    std::vector<Integer> signals;
    signals.reserve(net.slots());
    signals.insert(signals.end(), inputs.begin(), inputs.end());
    signals.insert(signals.end(), state.registers.begin(), state.registers.end());
    for (const Sum& let : datapath.lets) {
        std::optional<Integer> value = operate(net, let, signals);
        if (!value) return {};
        signals.push_back(std::move(*value));
    }

    std::vector<Integer> sums;
    sums.reserve(datapath.registers.size());
    for (const Register& neuron : datapath.registers)
        sums.push_back(total(net, neuron.sum, signals));
    return sums;
}

bool take_sums(const Datapath& datapath, DatapathState& state, std::span<const Integer> sums) {
    DatapathState next = state;
    std::vector<bool> is_carried(datapath.tails.size());
    const Integer zero;
    Integer one;
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        one = 1;
        one <<= neuron.sum.format.fraction;
        const Integer& sum = sums[i];
        const Integer& clamped = std::clamp(sum, zero, one);
        const Bits dropped = neuron.sum.format.fraction - neuron.format.fraction;
        Integer& value = next.registers[i];
        value = clamped >> dropped;
        if (neuron.low_bits == LowBits::checked &&
            mpz_divisible_2exp_p(clamped.get_mpz_t(), dropped) == 0)
            return false;
        if (!neuron.copy) continue;

        const Copy& copy = *neuron.copy;
        const auto is_live = [&](std::size_t feeder) { return state.live[feeder]; };
        const bool carried =
            sum >= 0 && std::any_of(copy.feeders.begin(), copy.feeders.end(), is_live);
        next.live[i] = carried || (copy.restarts && sum > 0);
        if (!carried) continue;
        is_carried[copy.tail] = true;
        if (!move_tail(datapath.tails[copy.tail], next.tails[copy.tail], neuron, sum, value))
            return false;
    }
    for (std::size_t t = 0; t < next.tails.size(); ++t) {
        if (!is_carried[t]) next.tails[t].clear();
    }
    state = std::move(next);
    return true;
}

State neuron_values(const Datapath& datapath, const DatapathState& state) {
    State values;
    values.reserve(datapath.registers.size());
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        Rational value = state.registers[i];
        if (neuron.copy && state.live[i]) {
            const std::vector<std::uint32_t>& tail = state.tails[neuron.copy->tail];
            value += stack_value(Digits(tail.rbegin(), tail.rend()),
                                 1U << datapath.tails[neuron.copy->tail].digit_bits);
        }
        values.push_back(scaled(value, -neuron.format.fraction));
    }
    return values;
}

std::vector<Integer> input_codes(const Datapath& datapath, std::span<const Rational> inputs) {
    check_inputs(datapath.net(), datapath.plan->input_range, inputs);
    std::vector<Integer> codes;
    codes.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        codes.emplace_back(input_code(datapath.net().inputs[i], inputs[i]));
    }
    return codes;
}

}  // namespace satlin
