#include "theory/vector/shifter.hpp"

namespace satlin {

Shifter::Shifter(VectorCircuit& circuit, Bits bits)
    : circuit_(circuit),
      unit_(circuit.net.neuron("unit")),
      power_(circuit.net.neuron("shift.power")),
      value_(circuit.word_neuron("shift.value")),
      count_(circuit.net.neuron("shift.count")),
      busy_(circuit.net.neuron("shift.busy")) {
    NetBuilder& net = circuit.net;
    net.init(power_, ratio(1, 2));
    // Doubles from 1/s to 1, which leaves time for log s squarings.
    const Signal clock = net.neuron("setup.clock");
    net.init(clock, ratio(1, bits));
    net.update(clock, sat(2 * clock));
    is_set_up_ = circuit.both("setup.over", clock, circuit.one);
    starts_ = circuit.any("setup.starts", is_set_up_ - net.neuron("setup.done", sat(is_set_up_)));
    net.update(unit_, sat(unit_ + circuit.times("setup.unit", starts_, power_)));
    word_ = net.let("shift.word", value_ - ratio(1, 2));
    whole_units_ = net.let("whole_units", -unit_);
}

Shifter::Reply Shifter::connect(const Request& request, const Form& stopped) {
    VectorCircuit& c = circuit_;
    const Form loads = c.any("shift.loads", request.left + request.right - busy_);
    const Form ends = c.both("shift.ends", busy_, c.negative("shift.counted", count_ - unit_));
    const Form in_round = c.any("shift.in_round", busy_ - ends);

    // A count with bits left when the power is 2^-s is s or more, and a shift by s does the same.
    const Form is_last = c.negative("shift.is_last", power_ - 2 * unit_);
    const Form goes_on = c.both("shift.goes_on", in_round, 1 - is_last);
    const Form half = c.both("shift.half", count_ / 2, whole_units_);
    const Form is_even = c.negative("shift.is_even", count_ - 2 * half - unit_);
    const Form moves = c.any("shift.moves", in_round - c.both("shift.skips", goes_on, is_even));
    // The clamp turns a count below zero into none.
    c.net.update(count_, sat(c.times("shift.new_count", loads, request.count) + half - is_last));

    const Form squares = c.any("shift.squares", 1 - is_set_up_ + goes_on);
    const Form root = c.times("shift.root", squares, power_);
    c.net.update(power_, sat(c.times("shift.square", root, root) + (1 - squares) / 2));

    const Form result = c.times("shift.result", ends, word_);
    const Form left = c.both("shift.moves_left", moves, request.left);
    const Form right = c.both("shift.moves_right", moves, request.right);
    const Form spills =
        move(left, right, c.times("shift.new_value", loads, request.value) - result);
    const Form waits = c.any("shift.waits", loads + in_round);
    c.net.update(busy_, sat(waits - spills - stopped));
    return {waits, spills, result};
}

Form Shifter::move(const Form& left, const Form& right, const Form& added) {
    VectorCircuit& c = circuit_;
    // The product and the quotient work on 0 unless they are needed, which costs a host least.
    const Form dividend = c.times("shift.dividend", left, word_);
    const Form factor = c.times("shift.factor", right, word_);
    const Form raised = c.over("shift.raised", dividend, power_);
    const Form lowered =
        c.both("shift.lowered", c.times("shift.product", factor, power_), whole_units_);
    c.net.update(value_, sat(value_ + added + raised - dividend + lowered - factor));
    if (left == Form()) return 0;
    const Form too_high = 1 - c.negative("shift.not_too_high", dividend - power_ / 2);
    return c.any("shift.spills", too_high + c.negative("shift.too_low", dividend + power_ / 2));
}

}  // namespace satlin
