// The letters are put on stacks, a bit on each, so that the machine is a plain stack machine. An
// on-line machine has only the letter under its head there, and an off-line one its whole word.

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/machine/construct/binary.hpp"
#include "frontend/machine/construct/compact.hpp"
#include "frontend/machine/construct/reading/control.hpp"
#include "frontend/machine/construct/receiver.hpp"

namespace satlin::reading {
namespace {

class CompactReader {
public:
    explicit CompactReader(const ReadingMachine& machine)
        : source_(machine),
          is_off_line_(machine.reading == Reading::off_line),
          bits_(index_bits(machine.letters.size())),
          ahead_(machine.work.stacks),
          behind_(ahead_ + bits_),
          at_begin_(behind_ + bits_),
          plain_{machine.work.states, machine.work.start, is_off_line_ ? at_begin_ + 1 : behind_} {}

    Net build() && {
        for (const Case& one : cases_of(source_, false)) {
            if (one.head.place || one.head.move == Move::stay || !is_off_line_) {
                add_rule(*one.rule, one.head);
                continue;
            }
            for (const HeadPlace place : {HeadPlace::letter, HeadPlace::begin, HeadPlace::end})
                add_rule(*one.rule, {place, {}, one.head.move});
        }
        if (is_off_line_) add_rewind();
        auto [program, correspondence] = translate(plain_);
        program.outputs = {"data", "valid"};
        Port& lines = program.ports.emplace_back();
        for (std::uint32_t bit = 0; bit < bits_; ++bit)
            lines.push_back({bits_ == 1 ? "D" : fmt::format("D{}", bit)});
        lines.push_back({is_off_line_ ? "M" : "V"});
        const NodeId begin = pause(program, program.start);
        program.rests = true;
        program.start = program.add("rest", Read::port(0));
        if (is_off_line_) {
            const NodeId receive = program.add("receive", Read::port(0));
            listen(program, program.start, true, behind_, receive, program.start);
            listen(program, receive, false, behind_, receive, begin);
        } else {
            listen(program, program.start, true, ahead_, begin, program.start);
            add_handshake(program, correspondence);
        }
        for (NodeId id = 0; id < correspondence.landmarks.size() && is_off_line_; ++id) {
            if (const std::optional<Landmark>& end = correspondence.landmarks[id];
                end && end->halted)
                program.nodes[id].outputs = Receiver::sending(end->accepted);
        }
        Net net = compact_net(program).net;
        if (!net.halt) return net;
        net.outputs.erase(net.outputs.begin());
        net.halt = net.outputs.back();
        return net;
    }

private:
    StackRule idle(StateId from, StateId to) const { return idle_rule(from, to, plain_.stacks); }

    /// Makes the rule need this letter on one bank of stacks, and move it to any other.
    StackRule with_letter(StackRule rule, Symbol letter, std::size_t from,
                          std::optional<std::size_t> to) const {
        for (std::uint32_t bit = 0; bit < bits_; ++bit) {
            const bool is_set = (letter >> bit & 1) != 0;
            rule.tops[from + bit] = is_set ? Top::one : Top::zero;
            if (!to) continue;
            rule.ops[from + bit] = StackOp::pop;
            rule.ops[*to + bit] = is_set ? StackOp::push1 : StackOp::push0;
        }
        return rule;
    }

    StateId add_state(StateId like, const std::string& suffix) {
        plain_.states.push_back({plain_.states[like].name + suffix});
        return static_cast<StateId>(plain_.states.size() - 1);
    }

    /// Gives `from` rules that bring back a letter, or else go to `at_begin`.
    void add_move_left(StateId from, StateId to, StackRule at_begin) {
        for (Symbol letter = 0; letter < source_.letters.size(); ++letter)
            plain_.rules.push_back(with_letter(idle(from, to), letter, behind_, ahead_));
        at_begin.tops[behind_] = Top::empty;
        plain_.rules.push_back(std::move(at_begin));
    }

    void add_rewind() {
        const StateId first = std::exchange(plain_.start, add_state(plain_.start, "_rewinds"));
        add_move_left(plain_.start, plain_.start, idle(plain_.start, first));
    }

    /// The state that ends a move, which is to the left unless the machine is on-line.
    StateId moving_to(StateId to) {
        const auto [found, is_new] = moving_.try_emplace(to);
        if (!is_new) return found->second;
        StackRule rule = idle(found->second = add_state(to, "_moves"), to);
        if (is_off_line_) {
            rule.ops[at_begin_] = StackOp::push1;
            add_move_left(rule.from, to, rule);
        } else {
            plain_.rules.push_back(rule);
        }
        return found->second;
    }

    void add_rule(StackRule rule, const HeadRule& head) {
        const auto& [place, letter, move] = head;
        rule.tops.resize(plain_.stacks);
        rule.ops.resize(plain_.stacks, StackOp::keep);
        if (is_off_line_ && place)
            rule.tops[at_begin_] = place == HeadPlace::begin ? Top::one : Top::empty;
        if (place == HeadPlace::begin) {
            if (move == Move::right) rule.ops[at_begin_] = StackOp::pop;
        } else if (move == (is_off_line_ ? Move::left : Move::right)) {
            rule.to = moving_to(rule.to);
        }
        if (place == HeadPlace::end) rule.tops[ahead_] = Top::empty;
        if (place != HeadPlace::letter) return plain_.rules.push_back(std::move(rule));
        const auto to = is_off_line_ && move == Move::right ? std::optional(behind_) : std::nullopt;
        for (Symbol each = 0; each < source_.letters.size(); ++each)
            if (letter.value_or(each) == each)
                plain_.rules.push_back(with_letter(rule, each, ahead_, to));
    }

    /// A node that reads nothing, so that any stack may be pushed on the way to it.
    static NodeId pause(StackProgram& program, NodeId next, std::uint32_t outputs = 0) {
        const NodeId node = program.add(program.nodes[next].name + "_next");
        program.nodes[node].actions[0].next = next;
        program.nodes[node].outputs = outputs;
        return node;
    }

    /// While the control line is `control`, the node pushes the letter on `bank`.
    void listen(StackProgram& program, NodeId node, bool control, std::size_t bank, NodeId next,
                NodeId otherwise) const {
        for (Symbol value = 0; value < 2U << bits_; ++value) {
            const bool is_letter = (value >> bits_ != 0) == control;
            Action& action = program.nodes[node].actions[value] = {is_letter ? next : otherwise};
            for (std::uint32_t bit = 0; bit < bits_ && is_letter; ++bit)
                action.pushes.push_back(
                    {static_cast<std::uint32_t>(bank + bit), 1 + (value >> bit & 1)});
        }
    }

    void add_handshake(StackProgram& program, const Correspondence& correspondence) const {
        constexpr std::uint32_t taken = 4;
        program.outputs.emplace_back("taken");
        std::map<StateId, NodeId> roots;
        for (NodeId id = 0; id < correspondence.landmarks.size(); ++id) {
            const std::optional<Landmark>& landmark = correspondence.landmarks[id];
            if (landmark && !landmark->stuck) roots[landmark->state] = id;
        }
        for (const auto& [to, moving] : moving_) {
            if (!roots.contains(moving)) continue;
            // In place of its idle rule, the state drops the old letter and takes the new one.
            const NodeId entered = roots[to], sample = program.add("sample", Read::port(0));
            const NodeId resume = pause(program, entered);
            listen(program, sample, true, ahead_, resume, resume);
            NodeId next = pause(program, sample, taken);
            for (std::uint32_t bit = 0; bit < bits_; ++bit) {
                const NodeId drop = program.add("drop", Read::stack(ahead_ + bit));
                std::ranges::fill(program.nodes[drop].actions, Action{std::exchange(next, drop)});
            }
            program.nodes[roots[moving]].actions = {{next}};
        }
        for (NodeId id = 0; id < correspondence.landmarks.size(); ++id) {
            const std::optional<Landmark>& end = correspondence.landmarks[id];
            if (!end || !end->halted) continue;
            // A verdict waits for the end of the word, or else the rest would start a new word.
            const NodeId drain = program.add("drain", Read::port(0));
            const NodeId answer = pause(program, program.start, Receiver::sending(end->accepted));
            const NodeId skip = pause(program, drain, taken);
            for (Symbol value = 0; value < 2U << bits_; ++value)
                program.nodes[drain].actions[value].next = value >> bits_ != 0 ? skip : answer;
            program.nodes[id].halts = false;
            program.nodes[id].actions = {{drain}};
        }
    }

    const ReadingMachine& source_;
    bool is_off_line_;
    std::uint32_t bits_;
    /// A letter takes one stack for each bit. Those from the head on are in the stacks that start
    /// at `ahead_`, and earlier ones at `behind_`. `at_begin_` is not empty while the head is at
    /// begin.
    std::size_t ahead_, behind_, at_begin_;
    StackMachine plain_;
    std::map<StateId, StateId> moving_;
};

}  // namespace

Net compact_reading_net(const ReadingMachine& machine) {
    return CompactReader(machine).build();
}

}  // namespace satlin::reading
