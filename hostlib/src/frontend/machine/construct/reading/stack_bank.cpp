#include "frontend/machine/construct/reading/stack_bank.hpp"

#include <algorithm>

namespace satlin::reading {
namespace {

bool is_push(StackOp op) {
    return op == StackOp::push0 || op == StackOp::push1;
}

Tops tops_after(Tops before, StackOp op) {
    if (is_push(op)) return op == StackOp::push0 ? top_zero : top_one;
    return op == StackOp::pop && before != top_empty ? any_top : before;
}

}  // namespace

StackBank::StackBank(Wiring& wiring, const std::vector<std::string>& stacks,
                     std::vector<BankAction> actions)
    : wiring_(wiring), actions_(std::move(actions)) {
    for (const BankAction& action : actions_)
        parts_.push_back({wiring_.neuron(action.name), std::vector<Result>(stacks.size())});
    for (std::size_t s = 0; s < stacks.size(); ++s) views_.push_back(declare_stack(s, stacks[s]));
}

StackBank::View StackBank::declare_stack(std::size_t stack, const std::string& name) {
    View view;
    const auto pushes = [&](const BankAction& action) { return is_push(action.ops[stack]); };
    if (std::ranges::none_of(actions_, pushes)) return view;
    std::vector<Signal> copies;
    for (std::size_t a = 0; a < actions_.size(); ++a) {
        const Tops after = tops_after(actions_[a].tops[stack], actions_[a].ops[stack]);
        if (after == top_empty) continue;
        Result& result = parts_[a].results[stack];
        const std::string stem = actions_[a].name + '_' + name;
        view.value += copies.emplace_back(result.copy.emplace(wiring_.neuron(stem)));
        if ((after & top_empty) != 0) result.nonempty = wiring_.neuron(stem + "_nonempty");
        view.nonempty += result.nonempty.value_or(taken(a));
        if ((after & top_one) == 0) continue;
        if (after != top_one) result.one = wiring_.neuron(stem + "_one");
        view.one += result.one.value_or(taken(a));
    }
    view = {wiring_.let(name, view.value), wiring_.let(name + "_nonempty", view.nonempty),
            wiring_.let(name + "_one", view.one)};
    wiring_.net.stack(name, 4, {1, 3}, copies, view.value);
    return view;
}

Signal StackBank::take_when(std::size_t action, Form unmet) {
    const BankAction& wanted = actions_[action];
    for (std::size_t s = 0; s < views_.size(); ++s) {
        const View& stack = views_[s];
        if ((wanted.tops[s] & top_empty) == 0) unmet += 1 - stack.nonempty;
        if ((wanted.tops[s] & top_zero) == 0) unmet += stack.nonempty - stack.one;
        if ((wanted.tops[s] & top_one) == 0) unmet += stack.one;
    }
    const Signal whole = wiring_.let(wanted.name + "_unmet", std::move(unmet));
    wiring_.net.update(taken(action), sat(1 - whole));
    for (std::size_t s = 0; s < views_.size(); ++s)
        update(parts_[action].results[s], views_[s], wanted.ops[s], whole);
    return whole;
}

void StackBank::update(const Result& result, const View& stack, StackOp op, const Form& unmet) {
    if (!result.copy) return;
    NetBuilder& net = wiring_.net;
    const bool pops = op == StackOp::pop;
    Form next = stack.value;
    if (pops) next = 4 * next - stack.nonempty - 2 * stack.one;
    if (is_push(op)) next = (next + (op == StackOp::push0 ? 1 : 3)) / 4;
    net.update(*result.copy, sat(next - unmet));
    if (result.nonempty)
        net.update(*result.nonempty, sat(pops ? 4 * (next - unmet) : stack.nonempty - unmet));
    if (result.one) net.update(*result.one, sat(pops ? 4 * (next - unmet) - 2 : stack.one - unmet));
}

}  // namespace satlin::reading
