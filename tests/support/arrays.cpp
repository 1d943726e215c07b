#include "support/arrays.hpp"

#include <fmt/core.h>

#include <array>

#include "satlin/net/builder.hpp"

namespace satlin::testing {
namespace {

void append(Net& whole, Datapath& wiring, Datapath part) {
    Net net = part.net();
    const std::array offsets{whole.inputs.size(), whole.neurons.size(), whole.lets.size()};
    const auto relocate = [&](auto& terms) {
        for (auto& term : terms) term.source.index += offsets[static_cast<int>(term.source.kind)];
    };
    const std::string prefix = fmt::format("p{}.", offsets[1]);
    for (Input& input : net.inputs)
        whole.inputs.push_back({prefix + input.name, input.fraction_bits});
    for (Let& let : net.lets) {
        relocate(let.form.terms);
        whole.lets.push_back({prefix + let.name, let.form, let.operation, let.curve});
    }
    for (Neuron& neuron : net.neurons) {
        relocate(neuron.form.terms);
        whole.neurons.push_back({prefix + neuron.name, neuron.form, neuron.init});
    }
    for (const std::size_t output : net.outputs) whole.outputs.push_back(output + offsets[1]);

    for (Sum& let : part.lets) {
        relocate(let.addends);
        wiring.lets.push_back(let);
    }
    for (Register& neuron : part.registers) {
        relocate(neuron.sum.addends);
        if (neuron.copy) {
            neuron.copy->tail += wiring.tails.size();
            for (std::size_t& feeder : neuron.copy->feeders) feeder += offsets[1];
        }
        wiring.registers.push_back(neuron);
    }
    wiring.inputs.insert(wiring.inputs.end(), part.inputs.begin(), part.inputs.end());
    wiring.tails.insert(wiring.tails.end(), part.tails.begin(), part.tails.end());
}

}  // namespace

Datapath side_by_side(const std::vector<Datapath>& parts) {
    Plan plan;
    Datapath wiring;
    for (const Datapath& part : parts) append(plan.net, wiring, part);
    plan.neurons.resize(plan.net.neurons.size());
    wiring.plan = std::make_shared<const Plan>(std::move(plan));
    return wiring;
}

Datapath driven_stack(const Tail& tail) {
    NetBuilder net;
    const Signal digit = net.input("digit", tail.digit_bits);
    const Rational base = scaled(1, tail.digit_bits);
    const std::array copies{net.neuron("kept"), net.neuron("spilled"), net.neuron("filled"),
                            net.neuron("restarted")};
    const Form window = copies[0] + copies[1] + copies[2] + copies[3];
    net.update(copies[0], sat(window + net.input("keep") - 1));
    net.update(copies[1], sat(digit + window / base + net.input("spill") - 1));
    net.update(copies[2], sat(net.input("fill") - 1));
    net.update(copies[3], sat(digit + net.input("restart") - 1));
    for (const Signal copy : copies) net.output(copy);

    Datapath datapath = lower(truncating_plan(std::move(net).build(), tail.digit_bits));
    datapath.tails = {tail};
    const std::vector<std::size_t> all{0, 1, 2, 3};
    datapath.registers[0].copy = {0, TailMove::none, all, false, true};
    datapath.registers[1].copy = {0, TailMove::spill, all};
    datapath.registers[2].copy = {0, TailMove::fill, all};
    datapath.registers[3].copy = {0, TailMove::none, {}, true};
    return datapath;
}

std::vector<Rational> random_stack_inputs(std::mt19937_64& random, const Tail& tail) {
    std::vector<Rational> inputs(5);
    const Bits stored = tail.digit_bits - tail.zero_bits;
    inputs[0] = scaled(random() % (1UL << stored), -stored);
    std::discrete_distribution<std::size_t> weights{1, 12, 64, 48, 3};
    if (const std::size_t move = weights(random); move != 0) inputs[move] = 1;
    return inputs;
}

Net hostile_net() {
    NetBuilder net;
    Form form = net.input("clk") / 2 + net.input("tick", 3) / 4;
    net.input("unread */ input");
    form = net.let("wire", form);
    net.let("\"unread\" let\\", form);
    for (const char* name : {"module",
                             "halted",
                             "take",
                             "net",
                             "int",
                             "q",
                             "q_2",
                             "q'",
                             "sum_q",
                             "u_q",
                             "3",
                             "__",
                             "a__b",
                             "x\nendmodule",
                             "*/ /*",
                             "verilator lint_off",
                             "synopsys translate_off",
                             "`define",
                             "$end",
                             "\xce\xb1",
                             "EOF",
                             "satlin_neuron",
                             "o_q",
                             "{}",
                             "s_always"}) {
        const Signal neuron = net.neuron(name, sat(form));
        net.output(neuron);
        form = 1 - neuron;
    }
    net.neuron(std::string(300, 'x'), sat(form));
    net.neuron(std::string(301, 'x'), sat(form));
    return std::move(net).build();
}

}  // namespace satlin::testing
