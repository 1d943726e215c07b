// A step of any machine has three parts: a tree of nodes that pops and guesses until one rule is
// left, a chain that makes the rule's changes, and a wait that brings it to the common length.

#include <algorithm>
#include <set>
#include <tuple>

#include "frontend/machine/construct/stack_rules.hpp"
#include "frontend/machine/construct/translators.hpp"

namespace satlin {
namespace {

using Kind = StackChange::Kind;
using Changes = std::vector<StackChange>;

/// A node of a state's decision tree: what has been read so far, and the rules that may still
/// apply.
struct Choice {
    StateId state = 0;
    std::vector<const GeneralRule*> rules;
    /// For each stack, top first.
    std::vector<Word> popped;
    bool guessed = false;
    /// The moves made so far in this step.
    std::uint64_t moves = 0;
};

/// Where a step leads.
struct Target {
    enum class End : std::uint8_t { none, rejected, accepted };

    StateId state = 0;
    End end = End::none;

    auto operator<=>(const Target&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// One action of a node, and how many moves its step has taken once it is done.
struct Slot {
    NodeId node = 0;
    Symbol value = 0;
    std::uint64_t moves = 0;
};

/// Takes the pushes that can be made now: those that no earlier change to their stack holds up.
std::vector<Push> take_ready_pushes(Changes& changes) {
    std::vector<Push> ready;
    std::set<std::uint32_t> busy;
    Changes later;
    for (const StackChange& change : changes) {
        if (busy.insert(change.stack).second && change.kind == Kind::push) {
            ready.push_back({change.stack, change.argument});
        } else {
            later.push_back(change);
        }
        if (change.kind == Kind::transfer) busy.insert(change.argument);
    }
    changes = std::move(later);
    return ready;
}

class GeneralTranslator {
public:
    explicit GeneralTranslator(const Machine& machine)
        : machine_(machine), rules_(general_rules(machine)), draft_(machine) {}

    Translation run() && {
        const StateId start = start_configuration(machine_, {}).state;
        for (reach(start); !pending_.empty(); pending_.pop_front()) add_state(pending_.front());
        draft_.correspondence().moves_per_step = join_steps();
        return std::move(draft_).finish(roots_.at(start));
    }

private:
    StackProgram& program() { return draft_.program(); }
    Action& action(const Slot& slot) { return program().nodes[slot.node].actions[slot.value]; }

    void reach(StateId state) {
        if (roots_.try_emplace(state).second) pending_.push_back(state);
    }

    void add_state(StateId state) {
        Choice all{.state = state, .popped = std::vector<Word>(program().stacks.size())};
        for (const GeneralRule& rule : rules_[state]) all.rules.push_back(&rule);
        // A guess is sampled on the way into its node, which for a root is in the step before.
        const Read read = next_pop(all);
        const NodeId root = roots_[state] =
            draft_.add_landmark(draft_.state_name(state), {state}, read);
        if (!program().nodes[root].halts) branch(root, all);
    }

    static Read next_pop(const Choice& choice) {
        for (std::uint32_t stack = 0; stack < choice.popped.size(); ++stack) {
            const auto looks_deeper = [&](const GeneralRule* rule) {
                return rule->tops[stack].size() > choice.popped[stack].size();
            };
            if (std::ranges::any_of(choice.rules, looks_deeper)) return Read::stack(stack);
        }
        return {};
    }

    static bool awaits_guess(const Choice& choice) {
        const auto names_guess = [](const GeneralRule* rule) { return rule->guess.has_value(); };
        return !choice.guessed && std::ranges::any_of(choice.rules, names_guess);
    }

    static Choice narrowed(Choice choice, Read read, Symbol value) {
        auto& rules = choice.rules;
        ++choice.moves;
        if (read.from == Read::From::stack) {
            const std::size_t depth = choice.popped[read.index].size();
            choice.popped[read.index].push_back(value);
            std::erase_if(rules, [&](const GeneralRule* rule) {
                const Word& top = rule->tops[read.index];
                return depth < top.size() && top[depth] != value;
            });
            if (!rules.empty() && rules.back()->accepts)
                rules.erase(rules.begin(), rules.end() - 1);
        } else if (read.from == Read::From::port && awaits_guess(choice)) {
            choice.guessed = true;
            std::erase_if(rules,
                          [&](const GeneralRule* rule) { return rule->guess == (value == 0); });
        } else if (read.from == Read::From::port) {
            const auto middle = rules.begin() + std::ssize(rules) / 2;
            rules.erase(value == 0 ? middle : rules.begin(), value == 0 ? rules.end() : middle);
        }
        return choice;
    }

    void branch(NodeId node, const Choice& choice) {
        for (Symbol value = 0; value < program().nodes[node].actions.size(); ++value) {
            const Choice next = narrowed(choice, program().nodes[node].read, value);
            const Slot slot{node, value, next.moves};
            Read read = next_pop(next);
            if (read == Read{} && (next.rules.size() > 1 || awaits_guess(next))) {
                program().ports = {{{"guess"}}};
                read = Read::port(0);
            }
            if (read == Read{}) {
                perform(slot, next);
                continue;
            }
            const std::string name = program().nodes[node].name + "_" + std::to_string(value);
            const NodeId child = program().add(name, read);
            action(slot).next = child;
            branch(child, next);
        }
    }

    /// Puts back what was popped only to rule out other rules, then applies the rule, if any.
    void perform(const Slot& slot, const Choice& choice) {
        const GeneralRule* rule = choice.rules.empty() ? nullptr : choice.rules[0];
        Changes changes;
        for (std::uint32_t stack = 0; stack < choice.popped.size(); ++stack) {
            const std::size_t used = rule != nullptr ? rule->tops[stack].size() : 0;
            for (std::size_t i = choice.popped[stack].size(); i-- > used;) {
                const Symbol symbol = choice.popped[stack][i];
                if (symbol == 0 && program().stacks[stack].has_bottom) continue;
                changes.push_back({Kind::push, stack, symbol});
            }
        }
        Target target{choice.state, Target::End::rejected};
        if (rule != nullptr) {
            changes.insert(changes.end(), rule->changes.begin(), rule->changes.end());
            target = {rule->to, rule->accepts ? Target::End::accepted : Target::End::none};
        } else if (!std::holds_alternative<Automaton>(machine_) &&
                   states_of(machine_)[choice.state].accepts) {
            target.end = Target::End::accepted;
        }
        if (target.end == Target::End::none) reach(target.state);
        schedule(slot, std::move(changes), target);
    }

    void schedule(const Slot& slot, Changes changes, Target target) {
        action(slot).pushes = take_ready_pushes(changes);
        if (changes.empty()) {
            last_moves_.emplace_back(slot, target);
            return;
        }
        const StackChange first = changes.front();
        const bool pops = first.kind != Kind::push && !action(slot).pushed_on(first.stack);
        const auto [place, is_new] = chains_.try_emplace({changes, pops, target, slot.moves});
        if (is_new) {
            const NodeId node = place->second = program().add(
                "to_" + draft_.state_name(target.state), pops ? Read::stack(first.stack) : Read{});
            if (pops && first.kind == Kind::drop) changes.erase(changes.begin());
            for (Symbol value = 0; value < program().nodes[node].actions.size(); ++value) {
                if (pops && first.kind == Kind::transfer) {
                    changes.front() = {Kind::push, first.argument, value};
                }
                schedule({node, value, slot.moves + 1}, changes, target);
            }
        }
        action(slot).next = place->second;
    }

    /// Leads each step's last action to its target, and returns the length of a step.
    std::uint64_t join_steps() {
        std::uint64_t length = 1;
        for (const auto& [slot, target] : last_moves_) {
            const Read read = target.end == Target::End::none
                                  ? program().nodes[roots_[target.state]].read
                                  : Read{};
            const bool clashes = read != Read{} && action(slot).pushed_on(read.index);
            length = std::max(length, slot.moves + (clashes ? 1 : 0));
        }
        for (const auto& [slot, target] : last_moves_) {
            const NodeId next =
                target.end == Target::End::none
                    ? wait(target.state, length - slot.moves)
                    : draft_.stop(target.state, target.end == Target::End::accepted);
            action(slot).next = next;
        }
        return length;
    }

    /// The node that is `moves` moves before the state's root.
    NodeId wait(StateId state, std::uint64_t moves) {
        std::vector<NodeId>& chain = waits_.try_emplace(state, 1, roots_[state]).first->second;
        while (chain.size() <= moves) {
            const NodeId node =
                program().add(draft_.state_name(state) + "_in" + std::to_string(chain.size()));
            program().nodes[node].actions[0].next = chain.back();
            chain.push_back(node);
        }
        return chain[moves];
    }

    const Machine& machine_;
    std::vector<std::vector<GeneralRule>> rules_;
    Draft draft_;
    std::map<StateId, NodeId> roots_;
    std::deque<StateId> pending_;
    std::map<std::tuple<Changes, bool, Target, std::uint64_t>, NodeId> chains_;
    std::map<StateId, std::vector<NodeId>> waits_;
    std::vector<std::pair<Slot, Target>> last_moves_;
};

}  // namespace

Translation translate_general(const Machine& machine) {
    return GeneralTranslator(machine).run();
}

}  // namespace satlin
