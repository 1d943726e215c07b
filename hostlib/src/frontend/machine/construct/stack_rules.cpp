#include "frontend/machine/construct/stack_rules.hpp"

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using Kind = StackChange::Kind;

/// Every step is padded to the longest, so one long rule would slow them all.
constexpr std::size_t max_rule_symbols = 256;

GeneralRule general(const TuringRule& rule) {
    GeneralRule made{.to = rule.to};
    for (std::uint32_t tape = 0; tape < rule.read.size(); ++tape) {
        const std::uint32_t left = 2 * tape;
        const std::uint32_t right = left + 1;
        made.tops.insert(made.tops.end(), {Word{}, Word{rule.read[tape]}});
        made.changes.push_back(
            {Kind::push, rule.move[tape] == Move::right ? left : right, rule.write[tape]});
        if (rule.move[tape] == Move::left) made.changes.push_back({Kind::transfer, left, right});
    }
    return made;
}

GeneralRule general(const StackRule& rule) {
    GeneralRule made{std::vector<Word>(rule.tops.size()), rule.guess, {}, rule.to};
    for (std::uint32_t stack = 0; stack < rule.tops.size(); ++stack) {
        const StackOp op = rule.ops[stack];
        if (const std::optional<Top> top = rule.tops[stack]) {
            const auto symbol = static_cast<Symbol>(*top);
            made.tops[stack] = {symbol};
            if (op != StackOp::pop && top != Top::empty) {
                made.changes.push_back({Kind::push, stack, symbol});
            }
        } else if (op == StackOp::pop) {
            made.changes.push_back({Kind::drop, stack});
        }
        if (op == StackOp::push0) made.changes.push_back({Kind::push, stack, 1});
        if (op == StackOp::push1) made.changes.push_back({Kind::push, stack, 2});
    }
    return made;
}

GeneralRule general(const AutomatonRule& rule) {
    GeneralRule made{.tops = {rule.read, rule.pop}, .to = rule.to};
    for (Word& word : made.tops) {
        for (Symbol& symbol : word) ++symbol;
    }
    for (std::size_t i = rule.push.size(); i-- > 0;) {
        made.changes.push_back({Kind::push, 1, rule.push[i] + 1});
    }
    return made;
}

}  // namespace

std::vector<std::vector<GeneralRule>> general_rules(const Machine& machine) {
    std::vector<std::vector<GeneralRule>> rules;
    const auto convert = [&](const auto& any) {
        rules.resize(any.states.size());
        for (const auto& rule : any.rules) {
            GeneralRule made = general(rule);
            std::size_t symbols = made.changes.size();
            for (const Word& word : made.tops) symbols += word.size();
            if (symbols > max_rule_symbols) {
                throw LimitError("a rule of state {} reads and writes more than {} symbols",
                                 any.states[rule.from].name, max_rule_symbols);
            }
            rules[rule.from].push_back(std::move(made));
        }
    };
    std::visit(convert, machine);
    if (const auto* automaton = std::get_if<Automaton>(&machine)) {
        for (StateId state = 0; state < rules.size(); ++state) {
            if (!automaton->states[state].accepts) continue;
            rules[state].push_back({.tops = {{0}, {}}, .to = state, .accepts = true});
        }
    }
    return rules;
}

}  // namespace satlin
