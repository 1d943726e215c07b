// The leaders of the nets that never store their word. Each applies the machine's own rules to the
// letters that it hears.

#include <fmt/core.h>

#include <algorithm>

#include "verify/machine/counter.hpp"
#include "verify/machine/follower.hpp"
#include "verify/machine/on_lines.hpp"
#include "verify/nets/answers.hpp"

namespace satlin::proof {
namespace {

constexpr std::uint64_t reading_patience = 16;

/// The machine's stacks, and then the counter's two. One that is never pushed has no claim.
std::vector<TailCode> reading_codes(const ReadingMachine& machine, const Net& net) {
    std::vector<TailCode> codes;
    const auto add = [&](const std::string& name, const std::vector<Digits>& blocks) {
        const auto found = std::ranges::find(net.stacks, name, &StackClaim::name);
        StackClaim claim{.digits = {1, 3}};
        if (found != net.stacks.end()) claim.copies = found->copies;
        codes.emplace_back(net, claim, blocks);
    };
    for (std::size_t stack = 1; stack <= machine.work.stacks; ++stack)
        add(fmt::format("S{}", stack), {{1}, {3}});
    if (machine.reading != Reading::off_line) return codes;
    add("timer_low", {{1}});
    add("timer_high", {{1}, {3}});
    return codes;
}

class ReadingFollower : public MachineFollower {
public:
    ReadingFollower(const ReadingMachine& machine, const Machine& work, const Net& net,
                    const WordLines& lines)
        : MachineFollower(work, net, reading_codes(machine, net), reading_patience),
          reading_(machine),
          lines_(lines),
          letters_(static_cast<Symbol>(machine.letters.size())) {}

protected:
    Row row_for(Symbol letter, bool control) const {
        return checking::line_row(lines_, letter, control);
    }

    /// Applies the rule that fits, and returns its place. If none does, the verdict is owed.
    std::optional<std::size_t> apply(Joint& joint, SymbolicMachine& stacks, HeadPlace place,
                                     Symbol letter) const {
        StateId& state = joint.machine.at.state;
        const MachineState& now = reading_.work.states[state];
        for (const std::size_t i : rules_[state]) {
            const HeadRule& head = reading_.heads[i];
            const StackRule& rule = reading_.work.rules[i];
            if (now.halts || head.place.value_or(place) != place ||
                head.letter.value_or(letter) != letter || !stacks.applies(rule, joint.machine)) {
                continue;
            }
            stacks.perform(rule, joint.machine);
            state = rule.to;
            return i;
        }
        joint.owed = {now.accepts ? 1U : 0U};
        joint.is_done = true;
        joint.heard.clear();
        return std::nullopt;
    }

    const ReadingMachine& reading_;
    const WordLines& lines_;
    Symbol letters_;
};

/// `heard` starts with the letter under the head; the number of letters stands for the end. While
/// `count` is 1 the driver holds the letter `code`.
class OnLineFollower final : public ReadingFollower {
public:
    using ReadingFollower::ReadingFollower;

private:
    using Driver = Joint::Driver;

    std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const override {
        if (joint.count == 1 || joint.driver == Driver::after_word)
            return {{joint, row_for(joint.code, joint.count == 1)}};
        std::vector<std::pair<Joint, Row>> driven;
        for (Symbol letter = 0; letter <= letters_; ++letter) {
            const bool is_end = letter == letters_;
            Joint& next = driven.emplace_back(joint, row_for(is_end ? 0 : letter, !is_end)).first;
            if (is_end && joint.driver == Driver::idle) continue;
            next.driver = is_end ? Driver::after_word : Driver::in_word;
            if (!is_end) std::tie(next.code, next.count) = std::pair(letter, 1);
            // A verdict that comes early waits for the rest of the word.
            joint.is_done ? void(next.waited = 0) : next.heard.push_back(letter);
        }
        return driven;
    }

    bool observe(Joint& joint) const override {
        if (follower_.has_halted(joint.net)) throw Failure{"the net can halt"};
        if (!lines_.taken || follower_.line(joint.net, *lines_.taken)) joint.code = joint.count = 0;
        if (hear_answer(joint, lines_.data, lines_.valid) || joint.driver == Driver::idle)
            rest(joint, lines_.neurons);
        if (joint.is_answering && joint.driver != Driver::after_word)
            throw Failure{"the verdict can come before the word has ended"};
        return true;
    }

    bool can_step(const Joint& joint) const override { return !joint.heard.empty(); }

    bool advance(Joint& joint, SymbolicMachine& stacks) override {
        const Symbol letter = joint.heard.front();
        const bool is_end = letter == letters_;
        const auto rule = apply(joint, stacks, is_end ? HeadPlace::end : HeadPlace::letter, letter);
        if (rule && !is_end && reading_.heads[*rule].move == Move::right)
            joint.heard.erase(joint.heard.begin());
        joint.pace = 1;
        return true;
    }
};

/// Passes one letter of the cycle in each step. A letter is heard as twice its number, plus M.
///
/// To go left or stay, it counts up until the last letter and down again, twice. If the first count
/// starts at place p of n, it is of m = n - p letters, and the second starts 2m + 3 letters later,
/// at 3 - p modulo n. That one ends 2m' + 1 letters later, at 1 - (3 - p) = p - 2.
class OffLineFollower final : public ReadingFollower {
public:
    using ReadingFollower::ReadingFollower;

private:
    /// `count` letters pass before a phase begins. `code` is the counter's mode.
    enum Phase : std::uint8_t {
        to_first,
        to_last,
        on_letter,
        on_begin,
        on_end,
        up,
        down,
        up_again,
        down_again
    };

    /// The net reads a letter two ticks after it comes.
    static constexpr std::size_t delay = 2;

    Joint start() const override {
        Joint joint = ReadingFollower::start();
        joint.heard.resize(delay);
        return joint;
    }

    /// Allows any letters and any markers, which covers every word that is sent in cycles.
    std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const override {
        std::vector<std::pair<Joint, Row>> driven;
        for (Symbol heard = 0; heard < 2 * letters_; ++heard) {
            Joint& next = driven.emplace_back(joint, row_for(heard / 2, heard % 2 == 1)).first;
            if (!joint.is_done) next.heard.push_back(heard);
        }
        return driven;
    }

    bool observe(Joint& joint) const override {
        if (hear_answer(joint, lines_.data, lines_.valid)) return false;
        if (!follower_.has_halted(joint.net)) return true;
        if (!joint.is_answering) throw Failure{"the net can halt without a verdict"};
        return false;
    }

    bool can_step(const Joint& joint) const override { return joint.heard.size() > delay; }

    bool advance(Joint& joint, SymbolicMachine& stacks) override {
        const Symbol letter = joint.heard[0] / 2;
        const bool is_first = joint.heard[0] % 2 == 1;
        const bool is_last = joint.heard[1] % 2 == 1;
        joint.heard.erase(joint.heard.begin());
        joint.pace = 1;
        if (joint.count > 0) {
            --joint.count;
            return true;
        }
        if (joint.phase >= up) return count_letter(joint, stacks, is_last);
        if ((joint.phase == to_first && !is_first) || (joint.phase == to_last && !is_last))
            return true;
        const HeadPlace place = joint.phase == on_begin ? HeadPlace::begin
                                : joint.phase == on_end ? HeadPlace::end
                                                        : HeadPlace::letter;
        const std::optional<std::size_t> rule = apply(joint, stacks, place, letter);
        if (!rule) return true;
        const Move move = reading_.heads[*rule].move;
        const auto go = [&](Phase phase, std::uint32_t after = 0) {
            joint.phase = phase;
            joint.count = after;
        };
        if (place == HeadPlace::begin && move == Move::right) go(to_first, 1);
        if (place == HeadPlace::end && move == Move::left) go(to_last, 1);
        if (place != HeadPlace::letter) return true;
        if (move == Move::right) go(is_last ? on_end : on_letter);
        if (move == Move::stay) go(up, 1);
        if (move == Move::left) go(is_first || only_rewinds(*rule) ? on_begin : up);
        return true;
    }

    bool count_letter(Joint& joint, SymbolicMachine& stacks, bool is_last) const {
        StepCounter counter(stacks, joint.machine, reading_.work.stacks, joint.code);
        if (joint.phase == up || joint.phase == up_again) {
            counter.up();
            if (is_last) ++joint.phase;
            return true;
        }
        if (!counter.is_zero()) return counter.down();
        joint.count = joint.phase == down ? 2 : 0;
        joint.phase = joint.phase == down ? up_again : on_letter;
        return true;
    }

    /// Such a rule applies again on every letter to the left, since no two rules apply at once.
    bool only_rewinds(std::size_t index) const {
        const StackRule& rule = reading_.work.rules[index];
        return !reading_.heads[index].letter && rule.from == rule.to &&
               std::ranges::all_of(rule.ops, [](StackOp op) { return op == StackOp::keep; });
    }
};

}  // namespace

Induction prove_reading(const ReadingMachine& machine, const Net& net, const WordLines& lines,
                        const CheckLimits& limits) {
    const bool is_off_line = machine.reading == Reading::off_line;
    if (!net.is_first_order() || lines.is_cyclic != is_off_line || (is_off_line && lines.taken) ||
        machine.letters.size() > std::size_t{1} << lines.letter.size()) {
        return {"the net is not of the construction's kind"};
    }
    const Machine work = machine.work;
    return is_off_line ? OffLineFollower(machine, work, net, lines).prove(limits)
                       : OnLineFollower(machine, work, net, lines).prove(limits);
}

}  // namespace satlin::proof
