// The leader of a net on lines is a short list of tasks: take the word in, turn it round, run the
// machine's own rules, and send what they leave. Each task but the run only moves symbols.

#include "verify/machine/on_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "frontend/machine/determinise.hpp"
#include "satlin/construct/lines.hpp"
#include "verify/machine/line_layout.hpp"

namespace satlin::proof {
namespace {

/// A row of the lines is heard as D + 2V.
constexpr Symbol v_is_high = 2;
constexpr std::size_t most_guessed_paths = 20'000;

/// `phase` is the task. In the run, `count` is 1 once the machine is due to take a step.
class LineFollower final : public MachineFollower {
public:
    LineFollower(const CompiledMachine& compiled, const Net& net, const LineLayout& layout)
        : MachineFollower(compiled.machine, net, layout.codes, layout.patience),
          layout_(layout),
          tasks_(layout.tasks),
          alphabet_(input_symbols_of(machine_)),
          own_(compiled.net.neurons.size()),
          guess_(compiled.guess) {}

private:
    using Kind = Task::Kind;
    using Driver = Joint::Driver;

    /// The lines may carry anything from the fall of V until the last bit of the answer is out.
    std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const override {
        const bool may_listen = joint.is_done && joint.owed.empty();
        std::vector<std::pair<Joint, Row>> driven;
        for (Symbol row = 0; row < (may_listen ? v_is_high : 2 * v_is_high); ++row) {
            Joint& next = driven.emplace_back(joint, row_for(row, 0)).first;
            if (joint.driver == Driver::after_word) continue;
            if (row >= v_is_high) {
                next.driver = Driver::in_word;
            } else if (joint.driver == Driver::in_word) {
                next.driver = Driver::after_word;
            } else {
                continue;
            }
            next.heard.push_back(row >= v_is_high ? row : 0);
        }
        for (std::size_t i = guess_ ? driven.size() : 0; i-- > 0;) {
            auto guessing = driven[i];
            guessing.second.back() = 1;
            driven.push_back(std::move(guessing));
        }
        return driven;
    }

    Row row_for(Symbol row, int guess) const {
        return guess_ ? Row{row % 2, row / 2, guess} : Row{row % 2, row / 2};
    }

    bool observe(Joint& joint) const override {
        if (follower_.has_halted(joint.net)) throw Failure{"the net can halt"};
        const std::vector<std::size_t>& outputs = follower_.net.outputs;
        const bool has_fallen = hear_answer(joint, outputs[data_line], outputs[valid_line]);
        const bool is_mute = joint.is_done && joint.owed.empty() && !joint.is_answering;
        if (has_fallen || joint.driver == Driver::idle || (is_mute && is_at_rest(joint.net, own_)))
            rest(joint, own_);
        return true;
    }

    bool can_step(const Joint& joint) const override {
        return !joint.is_done && (joint.phase > 0 || !joint.heard.empty());
    }

    const Landmark* mark_in(const Path& path) const {
        for (const auto& entry : path.constants) {
            const auto found = layout_.marks.find(entry.first);
            if (found != layout_.marks.end()) return &found->second;
        }
        return nullptr;
    }

    /// While the machine runs, the net's state says which of the applicable rules it has taken.
    std::vector<Outcome> targets(const Joint& joint) const override {
        if (tasks_[joint.phase].kind != Kind::run || (joint.count == 0 && !layout_.marks_start))
            return {joint.machine};
        const Landmark* mark = mark_in(joint.net);
        if (mark == nullptr) return {};
        if (joint.count == 0) return {joint.machine};
        SymbolicMachine stacks(machine_, rules_, joint.net.known);
        std::vector<Outcome> found;
        std::vector<Outcome> outcomes = stacks.outcomes(joint.machine.at);
        if (stacks.wanted) return found;
        for (Outcome& outcome : outcomes) {
            if (!is_same_place(*mark, outcome.at)) continue;
            stacks.align(outcome, mark->head);
            outcome.at.head = mark->head;
            const bool is_known = !std::exchange(stacks.wanted, {});
            if (is_known && (mark->head != Landmark::Head::held || outcome.at.held == mark->held))
                found.push_back(std::move(outcome));
        }
        return found;
    }

    bool may_hold(const Joint& joint, const Outcome& target, std::size_t stack, const Content& held,
                  const Content& wanted) const override {
        const Task& task = tasks_[joint.phase];
        if (task.kind == Kind::send_bits && stack != task.from) return held == Content{};
        // Blanks at the end of a tape make no difference to the run, but the tasks count them.
        const auto* turing = std::get_if<TuringMachine>(&machine_);
        if (turing == nullptr || stack >= 2 * turing->tapes || (stack < 2 && !target.at.stuck) ||
            held.has_rest || wanted.has_rest) {
            return held == wanted;
        }
        std::pair both(held.symbols, wanted.symbols);
        drop_trailing_zeros(both.first);
        drop_trailing_zeros(both.second);
        return both.first == both.second;
    }

    bool advance(Joint& joint, SymbolicMachine& stacks) override {
        const Task& task = tasks_[joint.phase];
        if (joint.phase == 0) {
            listen(joint, task);
        } else if (task.kind == Kind::run) {
            run(joint, stacks);
        } else if (const auto top = stacks.peek(joint.machine, task.from);
                   top && (task.kind != Kind::trim || top == 0U)) {
            stacks.pop(joint.machine, task.from);
            pass_on(joint, task, *top);
        } else if (task.kind == Kind::unpack && joint.count > 0) {
            give_up(joint);
        } else if (++joint.phase == running) {
            if (const auto* automaton = std::get_if<Automaton>(&machine_)) {
                const Word& first = automaton->initial_stack;
                if (!first.empty()) joint.machine.piles[1].pushed = {first.rbegin(), first.rend()};
            }
        }
        joint.is_done = tasks_[joint.phase].kind == Kind::finish;
        return true;
    }

    /// `code` collects the `count` bits of a symbol. If they are no symbol's, the rest of the word
    /// is ignored.
    void listen(Joint& joint, const Task& task) const {
        const Symbol row = joint.heard.front();
        joint.heard.erase(joint.heard.begin());
        StateId& state = joint.machine.at.state;
        const std::vector<MachineState>& states = states_of(machine_);
        if (row < v_is_high) {
            if (joint.count > 0) return give_up(joint);
            if (task.kind == Kind::follow)
                joint.owed = {state < states.size() && states[state].accepts ? 1U : 0U};
            ++joint.phase;
        } else if (task.kind == Kind::receive_bits) {
            joint.machine.piles[task.to].pushed.push_back(row % 2);
        } else if (joint.count < letter_bits()) {
            joint.code = 2 * joint.code + row % 2;
            if (++joint.count < letter_bits() || joint.code >= alphabet_.size()) return;
            const Symbol symbol = alphabet_[std::exchange(joint.code, 0)];
            joint.count = 0;
            if (task.kind == Kind::follow) {
                state = after(state, symbol);
            } else {
                joint.machine.piles[task.to].pushed.push_back(symbol);
            }
        }
    }

    /// A DFA that has found no rule is in a dead state, which is numbered after its own.
    StateId after(StateId state, Symbol symbol) const {
        const auto& dfa = std::get<Automaton>(machine_);
        for (std::size_t i = 0; state < dfa.states.size() && i < rules_[state].size(); ++i) {
            const AutomatonRule& rule = dfa.rules[rules_[state][i]];
            if (rule.read == Word{symbol}) return rule.to;
        }
        return static_cast<StateId>(dfa.states.size());
    }

    void pass_on(Joint& joint, const Task& task, Symbol symbol) const {
        Word& pushed = joint.machine.piles[task.to].pushed;
        const Word bits = bits_of(symbol, index_bits(symbols_of(machine_).size()));
        if (task.kind == Kind::move) pushed.push_back(symbol);
        if (task.kind == Kind::pack) pushed.insert(pushed.end(), bits.rbegin(), bits.rend());
        if (task.kind == Kind::send) joint.owed.insert(joint.owed.end(), bits.begin(), bits.end());
        if (task.kind == Kind::send_bits) joint.owed.push_back(symbol);
        if (task.kind != Kind::unpack) return;
        joint.code |= symbol << joint.count;
        if (++joint.count < letter_bits()) return;
        if (joint.code >= alphabet_.size()) return give_up(joint);
        pushed.push_back(alphabet_[joint.code]);
        joint.code = joint.count = 0;
    }

    /// Bits that do not spell a word get no answer.
    void give_up(Joint& joint) const {
        joint.phase = tasks_.size() - (tasks_[0].kind == Kind::receive_bits ? 2 : 1);
        joint.code = joint.count = 0;
    }

    void run(Joint& joint, SymbolicMachine& stacks) {
        const Landmark at = joint.machine.at;
        const MachineState& state = states_of(machine_)[at.state];
        if (!state.halts && !at.stuck) {
            const std::vector<Outcome> outcomes = stacks.outcomes(at);
            joint.count = joint.pace = 1;
            if (!stacks.wanted && outcomes.size() > 1) require_every_choice(joint, outcomes);
            return;
        }
        if (is_recogniser(machine_))
            joint.owed = {(at.stuck ? at.accepted : state.accepts) ? 1U : 0U};
        const Task& gather = tasks_[++joint.phase];
        if (at.head == Landmark::Head::held)
            joint.machine.piles[gather.to].pushed.push_back(at.held);
        joint.machine.at = {};
        joint.count = 0;
    }

    /// Wherever a rule applies, some guesses must make the net take it while the lines are low.
    void require_every_choice(Joint joint, const std::vector<Outcome>& outcomes) {
        const Turns whole = turns_of(joint.net.known);
        std::map<std::size_t, std::vector<Turns>> takers;
        std::vector<Path> paths{joint.net};
        for (std::uint64_t tick = 0; tick < patience_ && !paths.empty(); ++tick) {
            std::vector<Path> next;
            for (const Path& path : paths) {
                for (const int guess : {0, 1})
                    std::ranges::move(follower_.tick(path, row_for(0, guess)), back_inserter(next));
            }
            merge_equal(next);
            if (next.size() > most_guessed_paths) throw Failure{"the guesses leave too many cases"};
            paths.clear();
            for (Path& path : next) {
                joint.net = std::move(path);
                if (mark_in(joint.net) == nullptr) paths.push_back(joint.net);
                for (const Outcome& target : targets(joint)) {
                    if (held_as(joint, target))
                        takers[target.rule].push_back(turns_of(joint.net.known));
                }
            }
        }
        for (const Outcome& outcome : outcomes) {
            std::vector<const Turns*> parts;
            for (const Turns& part : takers[outcome.rule]) parts.push_back(&part);
            if (!covers(parts, whole)) throw Failure{"no guesses take one of the rules"};
        }
    }

    std::uint32_t letter_bits() const { return index_bits(alphabet_.size()); }

    /// The place of the run among the tasks.
    static constexpr std::uint32_t running = 2;

    const LineLayout& layout_;
    const std::vector<Task>& tasks_;
    Word alphabet_;
    std::size_t own_;
    std::optional<std::size_t> guess_;
};

}  // namespace

Induction prove_on_lines(const CompiledMachine& compiled, const Net& net,
                         const CheckLimits& limits) {
    const auto* automaton = std::get_if<Automaton>(&compiled.machine);
    if (compiled.net.stacks.empty() && (automaton == nullptr || !is_dfa(*automaton)))
        return {"the construction has no stacks"};
    const LineLayout layout = line_layout(compiled);
    return LineFollower(compiled, net, layout).prove(limits);
}

CheckResult proved_on_lines(const Induction& induction, bool guesses) {
    return {Verdict::proved,
            fmt::format("The net gives the machine's answer to every word on its lines{}, by "
                        "induction with the stacks as unknowns ({} shapes of state, {} cases).",
                        guesses ? ", for all guesses" : "", induction.shapes, induction.cases)};
}

}  // namespace satlin::proof
