#include "satlin/machine/reading.hpp"

#include <algorithm>

#include "satlin/machine/machine.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

class HeadAndStacks {
public:
    HeadAndStacks(const Word& word, std::size_t stacks) : word_(word), stacks_(stacks) {}

    bool fits(const StackRule& rule, const HeadRule& head) const {
        if (head.place && *head.place != place()) return false;
        if (head.letter && *head.letter != word_[position_ - 1]) return false;
        for (std::size_t s = 0; s < stacks_.size(); ++s) {
            const Top top = stacks_[s].empty() ? Top::empty : stacks_[s].back();
            if (rule.tops[s].value_or(top) != top) return false;
        }
        return true;
    }

    void apply(const StackRule& rule, const HeadRule& head) {
        if (head.move == Move::left && place() != HeadPlace::begin) --position_;
        if (head.move == Move::right && place() != HeadPlace::end) ++position_;
        for (std::size_t s = 0; s < stacks_.size(); ++s) {
            if (rule.ops[s] == StackOp::push0) stacks_[s].push_back(Top::zero);
            if (rule.ops[s] == StackOp::push1) stacks_[s].push_back(Top::one);
            if (rule.ops[s] == StackOp::pop && !stacks_[s].empty()) stacks_[s].pop_back();
            deepest_ = std::max(deepest_, stacks_[s].size());
        }
    }

    std::size_t deepest() const { return deepest_; }

private:
    HeadPlace place() const {
        return position_ == 0             ? HeadPlace::begin
               : position_ > word_.size() ? HeadPlace::end
                                          : HeadPlace::letter;
    }

    const Word& word_;
    /// The letters count from 1.
    std::size_t position_ = 1;
    /// Top last.
    std::vector<std::vector<Top>> stacks_;
    std::size_t deepest_ = 0;
};

void validate_head(const ReadingMachine& machine, const HeadRule& head) {
    if (head.letter && (head.place != HeadPlace::letter || *head.letter >= machine.letters.size()))
        throw InputError("a rule reads a letter that does not exist");
    if (machine.reading == Reading::off_line) return;
    if (head.move == Move::left || head.place == HeadPlace::begin)
        throw InputError("only an off-line machine can go left");
    if (machine.reading == Reading::lr && head.move != Move::right)
        throw InputError("an lr-machine moves right in every step");
}

}  // namespace

void validate(const ReadingMachine& machine) {
    validate(Machine(machine.work), {});
    if (machine.letters.empty() || machine.letters.size() > max_letters)
        throw InputError("an alphabet has from 1 to {} letters", max_letters);
    if (machine.heads.size() != machine.work.rules.size())
        throw InputError("every rule must say what the head does");
    if (machine.is_compact && machine.reading == Reading::lr)
        throw InputError("an lr-machine has one tick for a step, so its net cannot be compact");
    for (const StackRule& rule : machine.work.rules)
        if (rule.guess) throw InputError("a machine that reads its word cannot guess");
    for (const HeadRule& head : machine.heads) validate_head(machine, head);
}

ReadingRun interpret(const ReadingMachine& machine, const Word& word, std::uint64_t max_steps) {
    validate(machine);
    const StackMachine& work = machine.work;
    std::vector<std::vector<std::size_t>> leaving(work.states.size());
    for (std::size_t r = 0; r < work.rules.size(); ++r)
        if (!work.states[work.rules[r].from].halts) leaving[work.rules[r].from].push_back(r);

    HeadAndStacks now(word, work.stacks);
    StateId state = work.start;
    for (std::uint64_t steps = 0;; ++steps) {
        const auto rule = std::ranges::find_if(leaving[state], [&](std::size_t r) {
            return now.fits(work.rules[r], machine.heads[r]);
        });
        if (rule == leaving[state].end())
            return {true, work.states[state].accepts, steps, now.deepest()};
        if (steps == max_steps) return {false, false, steps, now.deepest()};
        now.apply(work.rules[*rule], machine.heads[*rule]);
        state = work.rules[*rule].to;
    }
}

}  // namespace satlin
