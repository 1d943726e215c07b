#include "frontend/machine/construct/reading/control.hpp"

#include <array>
#include <bit>

namespace satlin::reading {
namespace {

std::string data_name(std::size_t bit, std::size_t bits) {
    return bits == 1 ? "D" : fmt::format("D{}", bit);
}

std::vector<std::string> stack_names(std::size_t count) {
    std::vector<std::string> names;
    for (std::size_t s = 1; s <= count; ++s) names.push_back(fmt::format("S{}", s));
    return names;
}

/// One for each case and then, if the machine can wait, one that keeps every stack.
std::vector<BankAction> actions_of(const std::vector<Case>& cases, std::size_t stacks,
                                   bool can_wait) {
    std::vector<BankAction> actions;
    for (const Case& one : cases) {
        BankAction& action = actions.emplace_back(BankAction{one.name, {}, one.rule->ops});
        for (const std::optional<Top>& top : one.rule->tops)
            action.tops.push_back(top ? 1U << static_cast<unsigned>(*top) : any_top);
    }
    if (can_wait)
        actions.push_back(
            {"hold", std::vector(stacks, any_top), std::vector(stacks, StackOp::keep)});
    return actions;
}

}  // namespace

std::vector<Signal> data_inputs(Wiring& wiring, std::size_t letters) {
    std::vector<Signal> lines(std::max<std::size_t>(std::bit_width(letters - 1), 1));
    for (std::size_t bit = 0; bit < lines.size(); ++bit)
        lines[bit] = wiring.net.input(data_name(bit, lines.size()));
    return lines;
}

std::vector<Signal> delayed(Wiring& wiring, const std::vector<Signal>& lines,
                            const std::string& suffix) {
    std::vector<Signal> later(lines.size());
    for (std::size_t bit = 0; bit < lines.size(); ++bit)
        later[bit] = wiring.neuron(data_name(bit, lines.size()) + suffix, lines[bit]);
    return later;
}

Form other_letter(const std::vector<Signal>& bits, std::optional<Symbol> letter) {
    Form count;
    if (!letter) return count;
    for (std::size_t bit = 0; bit < bits.size(); ++bit)
        count += (*letter >> bit & 1U) != 0 ? 1 - bits[bit] : Form(bits[bit]);
    return count;
}

std::vector<Case> cases_of(const ReadingMachine& machine, bool by_place) {
    std::vector<Case> cases;
    std::vector<std::size_t> counts(machine.work.states.size());
    for (std::size_t r = 0; r < machine.heads.size(); ++r) {
        const StackRule& rule = machine.work.rules[r];
        const MachineState& from = machine.work.states[rule.from];
        if (from.halts) continue;
        Case whole{&rule, machine.heads[r], fmt::format("{}_{}", from.name, ++counts[rule.from])};
        if (!by_place || whole.head.place) {
            cases.push_back(std::move(whole));
            continue;
        }
        for (const auto& [place, suffix] : {std::pair{HeadPlace::letter, "_letter"},
                                            {HeadPlace::begin, "_begin"},
                                            {HeadPlace::end, "_end"}})
            cases.push_back({&rule, {place, {}, whole.head.move}, whole.name + suffix});
    }
    return cases;
}

Control::Control(Wiring& wiring, const ReadingMachine& machine, std::vector<Case> cases)
    : wiring_(wiring),
      work_(machine.work),
      can_wait_(machine.reading != Reading::lr),
      cases_(std::move(cases)),
      bank_(wiring, stack_names(work_.stacks), actions_of(cases_, work_.stacks, can_wait_)) {}

/// By state: 1 if the machine is in it. Adds the neurons in which states wait to `waiting`.
std::vector<Form> Control::entries(const Form& begun, const Form& ready, Form& waiting) {
    std::vector<Form> entered(work_.states.size());
    entered[work_.start] = begun;
    for (std::size_t c = 0; c < cases_.size(); ++c) entered[cases_[c].rule->to] += applied(c);
    for (std::size_t q = 0; q < entered.size(); ++q) {
        if (entered[q].terms.empty()) continue;
        const std::string& name = work_.states[q].name;
        std::optional<Signal> waits;
        if (can_wait_) entered[q] += waits.emplace(wiring_.neuron(name + "_waits"));
        entered[q] = wiring_.let("in_" + name, entered[q]);
        if (!waits) continue;
        wiring_.net.update(*waits, sat(entered[q] - ready));
        waiting += *waits;
    }
    return entered;
}

Control::Progress Control::connect(const Form& begun, const Form& ready,
                                   const std::function<Form(const HeadRule&)>& head_unmet) {
    Form busy;
    const std::vector<Form> entered = entries(begun, ready, busy);
    // By whether the state accepts. A machine has stopped if it was due to step and did not.
    std::array<Form, 2> inside;
    for (std::size_t q = 0; q < entered.size(); ++q) inside[work_.states[q].accepts] += entered[q];
    std::array<Form, 2> stopped{wiring_.neuron("due_rejecting", inside[0] + ready - 1),
                                wiring_.neuron("due_accepting", inside[1] + ready - 1)};
    busy += stopped[0] + stopped[1];
    for (std::size_t c = 0; c < cases_.size(); ++c) {
        const StateId from = cases_[c].rule->from;
        unmet_.push_back(bank_.take_when(c, 1 - entered[from] + head_unmet(cases_[c].head)));
        stopped[work_.states[from].accepts] -= applied(c);
    }
    if (can_wait_) bank_.take_when(cases_.size(), 1 - inside[0] - inside[1] + ready);
    return {wiring_.let("accepted", stopped[1]), wiring_.let("rejected", stopped[0]), busy};
}

}  // namespace satlin::reading
