#include <algorithm>

#include "frontend/machine/construct/binary.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using Rules = std::vector<const StackRule*>;

/// Finds the cases within `gap` that none of `rules` covers. The rules all fit `gap` on the
/// stacks before `stack`.
void find_gaps(const Rules& rules, StackRule gap, std::size_t stack, std::vector<StackRule>& gaps) {
    const auto looks = [&](const StackRule* rule) { return rule->tops[stack].has_value(); };
    while (stack < gap.tops.size() && std::ranges::none_of(rules, looks)) ++stack;
    if (stack < gap.tops.size()) {
        for (const Top top : {Top::empty, Top::zero, Top::one}) {
            Rules fitting = rules;
            std::erase_if(fitting, [&](const StackRule* rule) {
                return rule->tops[stack].value_or(top) != top;
            });
            gap.tops[stack] = top;
            find_gaps(fitting, gap, stack + 1, gaps);
        }
        return;
    }
    const auto covered = [&](bool guess) {
        return std::ranges::any_of(
            rules, [&](const StackRule* rule) { return rule->guess.value_or(guess) == guess; });
    };
    if (covered(false) && covered(true)) return;
    if (!rules.empty()) gap.guess = covered(false);
    if (gaps.size() == max_actions) {
        throw LimitError("the machine has more than {} cases with no rule", max_actions);
    }
    gaps.push_back(std::move(gap));
}

}  // namespace

TotalMachine make_total(StackMachine machine) {
    std::vector<Rules> rules(machine.states.size());
    for (const StackRule& rule : machine.rules) rules[rule.from].push_back(&rule);
    std::vector<StateId> stuck_in;
    std::vector<StackRule> gaps;
    for (StateId state = 0; state < rules.size(); ++state) {
        if (machine.states[state].halts) continue;
        const auto stops = static_cast<StateId>(machine.states.size());
        const std::size_t before = gaps.size();
        find_gaps(rules[state], idle_rule(state, stops, machine.stacks), 0, gaps);
        if (gaps.size() == before) continue;
        stuck_in.push_back(state);
        const MachineState stuck = machine.states[state];
        machine.states.push_back({stuck.name + "_stops", true, stuck.accepts});
    }
    machine.rules.insert(machine.rules.end(), gaps.begin(), gaps.end());
    return {std::move(machine), std::move(stuck_in)};
}

}  // namespace satlin
