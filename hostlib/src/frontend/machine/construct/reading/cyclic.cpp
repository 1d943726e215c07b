// The head's position is not stored: it is the moment in the input's cycle at which the machine
// steps. A move to the right is the next tick, and any other waits for its letter to come round.

#include <algorithm>

#include "frontend/machine/construct/reading/control.hpp"
#include "frontend/machine/construct/reading/timer.hpp"

namespace satlin::reading {
namespace {

/// A rule that goes left over any letter and changes nothing repeats until the head is at `begin`.
bool rewinds(const Case& one) {
    return one.head.move == Move::left && !one.head.letter && one.rule->from == one.rule->to &&
           std::ranges::all_of(one.rule->ops, [](StackOp op) { return op == StackOp::keep; });
}

/// The marker, and the neurons that follow it. The machine reads the letter two ticks behind D.
struct Markers {
    Signal before_last;
    Signal last;
    Signal first;
};

/// Works out from the case just applied where the head is, or is bound for.
class CyclicHead {
public:
    CyclicHead(Wiring& wiring, const Control& control, const Markers& markers, Signal begun)
        : wiring_(wiring), control_(control), markers_(markers), on_letter_(begun) {
        for (std::size_t c = 0; c < control.cases().size(); ++c) {
            if (control.cases()[c].head.place == HeadPlace::letter) {
                leave_letter(c);
            } else {
                leave_edge(c);
            }
        }
        seek("first", to_first_, markers.last);
        seek("last", to_last_, markers.before_last);
        // A tick has passed since the step, so a wait of two short of a cycle is a move left.
        if (!staying_.terms.empty()) going_left_ += wiring.neuron("staying", staying_);
        if (!going_left_.terms.empty())
            on_letter_ += cycle_timer(wiring, going_left_, markers.last);
        on_letter_ = wiring.let("on_letter", on_letter_);
        on_begin_ = wiring.let("on_begin", on_begin_);
        on_end_ = wiring.let("on_end", on_end_);
    }

    /// 1 if the machine can step now with its head there.
    const Form& on(std::optional<HeadPlace> place) const {
        return place == HeadPlace::letter  ? on_letter_
               : place == HeadPlace::begin ? on_begin_
                                           : on_end_;
    }
    Form ready() const { return on_letter_ + on_begin_ + on_end_; }

    /// Call this after Control::connect, which makes the conditions that it needs.
    void finish() {
        for (const Exit& exit : exits_)
            wiring_.net.update(exit.neuron, sat(exit.marker - control_.unmet(exit.index)));
    }

private:
    /// A case that was applied on the word's outermost letter, and so left the word.
    struct Exit {
        std::size_t index;
        Signal neuron;
        Signal marker;
    };

    void leave_letter(std::size_t index) {
        const Case& one = control_.cases()[index];
        const Signal applied = control_.applied(index);
        if (one.head.move == Move::stay) {
            staying_ += applied;
        } else if (rewinds(one)) {
            on_begin_ += applied;
        } else {
            const bool is_right = one.head.move == Move::right;
            const Signal off = wiring_.neuron(one.name + "_off");
            exits_.push_back({index, off, is_right ? markers_.last : markers_.first});
            (is_right ? on_end_ : on_begin_) += off;
            (is_right ? on_letter_ : going_left_) += applied - off;
        }
    }

    void leave_edge(std::size_t index) {
        const HeadRule& head = control_.cases()[index].head;
        if (head.place == HeadPlace::begin) {
            (head.move == Move::right ? to_first_ : on_begin_) += control_.applied(index);
        } else {
            (head.move == Move::left ? to_last_ : on_end_) += control_.applied(index);
        }
    }

    /// The head is on a letter in the tick after `marker`.
    void seek(const std::string& name, const Form& start, Signal marker) {
        if (start.terms.empty()) return;
        const Signal seeking = wiring_.neuron("seeking_" + name);
        wiring_.net.update(seeking, sat(start + seeking - marker));
        on_letter_ += wiring_.neuron("found_" + name, start + seeking + marker - 1);
    }

    Wiring& wiring_;
    const Control& control_;
    Markers markers_;
    Form on_letter_, on_begin_, on_end_;
    Form to_first_, to_last_, staying_, going_left_;
    std::vector<Exit> exits_;
};

}  // namespace

Net cyclic_net(const ReadingMachine& machine) {
    Wiring wiring;
    NetBuilder& net = wiring.net;
    const std::vector<Signal> lines = data_inputs(wiring, machine.letters.size());
    const Signal marker = net.input("M");
    const Signal data = wiring.neuron("data");
    const Signal valid = wiring.neuron("valid");
    const std::vector<Signal> letter = delayed(wiring, delayed(wiring, lines, "_next"), "_held");
    const Signal last = wiring.neuron("M_next", marker);
    const Markers markers{marker, last, wiring.neuron("M_held", last)};
    const Signal started = wiring.neuron("started");
    net.update(started, sat(started + last));
    const Signal begun = wiring.neuron("begun", last - started);

    Control control(wiring, machine, cases_of(machine, true));
    CyclicHead head(wiring, control, markers, begun);
    const Control::Progress progress =
        control.connect(begun, head.ready(), [&](const HeadRule& rule) {
            return 1 - head.on(rule.place) + other_letter(letter, rule.letter);
        });
    head.finish();

    net.update(data, sat(progress.accepted));
    net.update(valid, sat(progress.accepted + progress.rejected));
    net.output(data);
    net.output(valid);
    net.halt(valid);
    return std::move(net).build();
}

}  // namespace satlin::reading
