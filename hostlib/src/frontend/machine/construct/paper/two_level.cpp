// Section 6.1. A step passes from the main level to the hidden level and back.
//
// The paper gives the start state two detectors and no neuron, and the halting state all 3^p
// detectors, of which it needs one. Here the start state is like any other and the halting state
// has one detector. The count is the same, and the net runs from any stacks.

#include <fmt/core.h>

#include "frontend/machine/construct/paper/core.hpp"

namespace satlin::paper {
namespace {

struct SubStacks {
    PerOp<Signal> q, t, e;
};

SubStacks declare_sub_stacks(NetBuilder& net, std::size_t i, Layout& layout) {
    SubStacks sub;
    for (std::size_t j = 0; j < stack_ops.size(); ++j) {
        sub.q[j] = net.neuron(sub_stack_name("q", i, j));
        sub.t[j] = net.neuron(sub_stack_name("t", i, j));
        sub.e[j] = net.neuron(sub_stack_name("e", i, j));
        layout.flags.push_back({sub.t[j], {{Reading::top, sub.q[j]}}});
        layout.flags.push_back({sub.e[j], {{Reading::nonempty, sub.q[j]}}});
    }
    layout.stacks.emplace_back(sub.q.begin(), sub.q.end());
    return sub;
}

// Equations 17 and 18. Returns the stack's neuron in the hidden level.
Signal update_sub_stacks(const Site& site, std::size_t i, const SubStacks& sub,
                         const PerOp<Form>& performs) {
    NetBuilder& net = site.net;
    const Signal q = net.neuron(fmt::format("q{}", i + 1), sat(sum(sub.q)));
    const Signal t = net.neuron(fmt::format("t{}", i + 1), sat(site.code.top(sum(sub.q))));
    PerOp<Form> next = site.code.next(q, t);
    next[keep] += site.word(i) + site.go();
    for (std::size_t j = 0; j < next.size(); ++j) {
        const Signal gated = net.let(sub_stack_name("Q", i, j), next[j] + performs[j] - 1);
        net.update(sub.q[j], sat(gated));
        net.update(sub.t[j], sat(site.code.top(gated)));
        net.update(sub.e[j], sat(site.code.nonempty(gated)));
    }
    return q;
}

}  // namespace

Core two_level_core(const Site& site) {
    const StackMachine& machine = site.machine;
    const Control control(machine, {.pads_halting_states = false}, !site.feed);
    NetBuilder& net = site.net;
    Core core;

    std::vector<SubStacks> subs;
    std::vector<Form> tops, nonempty;
    for (std::size_t i = 0; i < machine.stacks; ++i) {
        subs.push_back(declare_sub_stacks(net, i, core.layout));
        tops.emplace_back(net.let(fmt::format("top{}", i + 1), sum(subs[i].t)));
        nonempty.emplace_back(net.let(fmt::format("nonempty{}", i + 1), sum(subs[i].e)));
    }
    std::vector<Signal> x;
    for (StateId k = 0; k < machine.states.size(); ++k) {
        x.push_back(net.neuron(fmt::format("x{}", k)));
        core.layout.states.push_back({x[k]});
    }

    const std::map<Product, Form> detectors = add_detectors(site, control, x, nonempty, tops);
    Transitions step = control.transitions(detectors);
    step.enters[machine.start] += site.go();
    for (StateId k = 0; k < x.size(); ++k) net.update(x[k], sat(step.enters[k]));
    core.copies = core.layout.stacks;
    for (std::size_t i = 0; i < machine.stacks; ++i) {
        core.copies[i].push_back(update_sub_stacks(site, i, subs[i], step.performs[i]));
    }

    core.halts_next = sum_over_halting(machine, [&](StateId k) { return step.enters[k]; });
    core.halted =
        sum_over_halting(machine, [&](StateId k) { return detectors.at(control.bare(k)); });
    core.result = core.copies.front().back();
    return core;
}

}  // namespace satlin::paper
