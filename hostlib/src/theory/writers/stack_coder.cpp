// Registers are lists of digits on a tape of two stacks, in two's complement, lowest digit first.
// An operand is loaded on a third stack, and then meets its target a digit at a time. The fourth
// holds return addresses, so that each such loop is in the machine only once.

#include <fmt/core.h>

#include <array>
#include <span>
#include <utility>

#include "theory/writers/coder.hpp"
#include "theory/writers/stack_graph.hpp"
#include "theory/writers/writers.hpp"

namespace satlin::writers {
namespace {

class StackCoder final : public Coder {
    using Place = StackGraph::Place;
    /// Makes some nodes, given the place that follows them.
    using Piece = std::function<Place(Place next)>;
    static constexpr Place nowhere = StackGraph::nowhere;
    /// The first also has the word at the start, unless there is a head, and the answer at the end.
    static constexpr std::size_t operand = 0, left = 1, right = 2, returns = 3;

public:
    explicit StackCoder(const Subject& subject)
        : subject_(subject), has_head_(subject.protocol.lines && subject.reals == nullptr) {
        for (const char* name : stop_names)
            stops_.push_back(graph_.stop({name, true, stops_.empty()}));
        if (has_head_) return;
        const Place again = graph_.label("take_word");
        const Place end = tape_.put(left, true, tape_.put(left, false, open_ = graph_.label()));
        graph_.bind(again, move_digit(end, again));
        graph_.bind(start_, graph_.push(left, false, again));
        head_ = add_register("word").index + 1;
    }

    Simulator finish() && {
        for (const auto& [name, routine] : routines_)
            graph_.bind(routine.exit, dispatch(routine.sites, routine.entry));
        Simulator made{graph_.machine(start_), has_head_};
        if (has_head_) {
            made.machine.reading =
                subject_.protocol.lines->is_cyclic ? Reading::off_line : Reading::on_line;
            made.machine.letters = subject_.protocol.letters;
            made.machine.is_compact = true;
        }
        if (query_ != nowhere)
            made.query = {graph_.state_at(query_), operand, graph_.state_at(answers_[1]),
                          graph_.state_at(answers_[0])};
        return made;
    }

    Reg add_register(const std::string& /*name*/) override { return {registers_++}; }
    Reg word() override { return {0}; }

    Label label() override {
        labels_.push_back({graph_.label()});
        return labels_.size() - 1;
    }

    void place(Label label) override {
        jump(label);
        open_ = labels_[label].place;
    }

    void jump(Label label) override {
        seek(labels_[label].head.emplace(labels_[label].head.value_or(head_)));
        leave(labels_[label].place);
    }

    void jump_if(Test test, const Operand& tested, bool holds, Label label) override {
        load(tested);
        call(fmt::format("test{}", static_cast<int>(test)),
             [&](Place next) { return decide(test, next); });
        const Place taken = graph_.label(), passed = graph_.label();
        const std::size_t head = head_;
        leave(graph_.take(operand, nowhere, holds ? passed : taken, holds ? taken : passed));
        open_ = taken;
        jump(label);
        open_ = passed;
        head_ = head;
    }

    void update(Update how, Reg target, const Operand& source) override {
        load(source);
        apply(how, target);
    }

    void shift(Reg target, Reg count, Move way) override {
        const Reg rest = scratch("rest");
        copy(rest, count);
        repeat(Test::zero, rest, false, [&] {
            copy(target, target << (way == Move::left ? 1 : -1));
            add(rest, -1);
        });
    }

    void multiply(Reg target, Reg factor) override {
        const Reg rest = scratch("rest");
        copy(rest, target);
        copy(target, 0);
        repeat(Test::zero, rest, false, [&] {
            when(Test::odd, rest, true, [&] { add(target, factor); });
            copy(factor, factor << 1);
            copy(rest, rest >> 1);
        });
    }

    /// Long division. `rest` has a digit for each that the quotient may have.
    void divide(Reg target, Reg divisor, Reg remainder) override {
        const Reg rest = scratch("rest");
        copy(remainder, target);
        copy(rest, target);
        repeat(Test::zero, target, false, [&] {
            copy(divisor, divisor << 1);
            copy(target, target >> 1);
        });
        repeat(Test::zero, rest, false, [&] {
            copy(rest, rest >> 1);
            copy(divisor, divisor >> 1);
            copy(target, target << 1);
            add(target, 1);
            add(remainder, ~divisor);
            add(remainder, 1);
            when(Test::negative, remainder, true, [&] {
                add(remainder, divisor);
                add(target, -1);
            });
        });
    }

    void drop_zeros(Reg any, const std::vector<Reg>& all, Reg count) override {
        repeat(Test::odd, any, false, [&] {
            copy(any, any >> 1);
            add(count, -1);
            for (const Reg reg : all) copy(reg, reg >> 1);
        });
    }

    void rewind() override {
        if (!has_head_) return Coder::rewind();
        if (!subject_.protocol.lines->is_cyclic) return;
        then([&](Place next) {
            const Place again = graph_.label("rewind");
            return graph_.bind(again, graph_.scan({{{HeadPlace::begin}, next},
                                                   {{HeadPlace::letter, {}, Move::left}, again},
                                                   {{HeadPlace::end, {}, Move::left}, again}}));
        });
    }

    void take_letter(Reg target, const std::vector<Integer>& values) override {
        if (!has_head_) return Coder::take_letter(target, values);
        const Label taken = label();
        const std::size_t head = head_;
        std::vector<std::pair<HeadRule, Place>> cases;
        for (Symbol letter = 0; letter < values.size(); ++letter)
            cases.emplace_back(HeadRule{HeadPlace::letter, letter}, graph_.label("read"));
        cases.emplace_back(HeadRule{HeadPlace::end, {}, Move::stay}, graph_.label("read"));
        leave(graph_.scan(cases));
        for (std::size_t i = 0; i < cases.size(); ++i) {
            open_ = cases[i].second;
            head_ = head;
            copy(target, i < values.size() ? values[i] : 0);
            jump(taken);
        }
        place(taken);
    }

    /// The tally -2^n has n + 1 digits, and so asks for symbol n + 1.
    void ask(Reg target, Reg tally) override {
        copy(target, target << 1);
        load(tally);
        call("ask", [&](Place next) {
            for (const bool bit : {false, true})
                answers_[bit] = graph_.push(operand, false, graph_.push(operand, bit, next));
            return query_ = graph_.stop({"ask"}, {answers_[0], answers_[1]});
        });
        apply(Update::add, target);
        copy(tally, tally << 1);
    }

    void stop(Stop how) override { leave(stops_[static_cast<int>(how)]); }

    void answer(Reg digits) override {
        seek(digits.index);
        const Place done = graph_.stop({"done", true});
        leave(tape_.pass(Move::right, graph_.pop(operand, graph_.pop(operand, done)), operand));
    }

private:
    struct Site {
        Place call = 0;
        Place back = 0;
    };

    struct Routine {
        Place entry = 0;
        Place exit = 0;
        std::vector<Site> sites;
    };

    struct Target {
        Place place = 0;
        /// How many registers are left of the head there.
        std::optional<std::size_t> head;
    };

    void leave(Place to) { graph_.bind(std::exchange(open_, graph_.label()), to); }

    void then(const Piece& piece) {
        const Place next = graph_.label();
        graph_.bind(std::exchange(open_, next), piece(next));
    }

    /// A call of the routine of this name, which `body` makes the first time.
    Place routine(const std::string& name, const Piece& body, Place next) {
        const auto [found, is_new] = routines_.try_emplace(name);
        Routine& called = found->second;
        if (is_new) {
            called.exit = graph_.label("back");
            called.entry = graph_.label(name);
            graph_.bind(called.entry, body(called.exit));
        }
        return called.sites.emplace_back(Site{graph_.label(), next}).call;
    }

    void call(const std::string& name, const Piece& body) {
        then([&](Place next) { return routine(name, body, next); });
    }

    /// A site's address is its path in a balanced tree. Returns the tree that pops one.
    Place dispatch(std::span<const Site> sites, Place enter) {
        if (sites.size() == 1) {
            graph_.bind(sites[0].call, enter);
            return sites[0].back;
        }
        const std::size_t half = sites.size() / 2;
        const Place zero = dispatch(sites.first(half), graph_.push(returns, false, enter));
        const Place one = dispatch(sites.subspan(half), graph_.push(returns, true, enter));
        return graph_.take(returns, nowhere, zero, one);
    }

    /// `once` so many times, by routines for half as many.
    Place times(const std::string& name, std::uint64_t count, const Piece& once, Place next) {
        if (count == 0) return next;
        const auto halves = [&](Place end) {
            if (count == 1) return once(end);
            return times(name, count / 2, once, times(name, count - count / 2, once, end));
        };
        return routine(fmt::format("{}{}", name, count), halves, next);
    }

    void seek(std::size_t head) {
        const Move way = head < head_ ? Move::left : Move::right;
        const auto once = [&](Place next) { return tape_.pass(way, next); };
        then([&](Place next) {
            return way == Move::left ? times("left", head_ - head, once, next)
                                     : times("right", head - head_, once, next);
        });
        head_ = head;
    }

    void apply(Update how, Reg target) {
        static constexpr const char* names[] = {"store", "add", "mask"};
        seek(target.index);
        call(names[static_cast<int>(how)], [&](Place next) {
            const Place trim = routine(
                "trim", [&](Place end) { return trimmed(end); }, next);
            return graph_.push(left, false, how == Update::copy ? store(trim) : combine(how, trim));
        });
        ++head_;
    }

    void load(Operand source) {
        if (const std::optional<Reg> reg = source.reg) {
            seek(reg->index + 1);
            call(source.is_inverted ? "load_not" : "load", [&](Place next) {
                return tape_.pass(Move::left, next, operand, source.is_inverted);
            });
            --head_;
        } else {
            const Bits zeros = source.constant == 0 ? 0 : lowest_bit(source.constant);
            Integer digits = source.constant >> zeros;
            source.shift += zeros;
            if (source.is_inverted) digits = ~digits;
            then([&](Place next) {
                for (; digits > 0 || digits < -1; digits >>= 1)
                    next = graph_.push(operand, mpz_odd_p(digits.get_mpz_t()) != 0, next);
                return graph_.push(operand, digits < 0, next);
            });
        }
        const auto halve = [&](Place next) { return take_digit([&](bool, bool) { return next; }); };
        const auto lengthen = [&](Place next) {
            return graph_.push(operand, source.is_inverted, next);
        };
        then([&](Place next) {
            constexpr Bits longest_inline = 4;
            if (source.shift < 0) return times("halve", -source.shift, halve, next);
            if (source.shift > longest_inline)
                return times(source.is_inverted ? "ones" : "zeros", source.shift, lengthen, next);
            for (Bits i = 0; i < source.shift; ++i) next = lengthen(next);
            return next;
        });
    }

    using Branch = std::function<Place(bool digit, bool is_sign)>;

    /// Takes the operand's lowest digit. Its last digit is its sign, and stays.
    Place take_digit(const Branch& branch) {
        const auto after = [&](bool digit) {
            const Place more = branch(digit, false);
            return graph_.peek(operand, graph_.push(operand, digit, branch(digit, true)), more,
                               more);
        };
        const Place zero = after(false);
        return graph_.take(operand, nowhere, zero, after(true));
    }

    /// The same for the register right of the head.
    Place take_register_digit(const Branch& branch) {
        const auto after = [&](bool digit) {
            const Place last = tape_.put(right, digit, branch(digit, true));
            return graph_.peek(right, last, last, branch(digit, false));
        };
        const Place zero = after(false);
        return graph_.pop(right, graph_.take(right, nowhere, zero, after(true)));
    }

    /// Moves a digit of the operand to the left of the head.
    Place move_digit(Place if_none, Place next) {
        const Place zero = tape_.put(left, false, next);
        return graph_.take(operand, if_none, zero, tape_.put(left, true, next));
    }

    Place drop_register(Place next) {
        const Place again = graph_.label();
        return graph_.bind(again, graph_.take(right, next, next, graph_.pop(right, again)));
    }

    Place store(Place next) {
        const Place again = graph_.label();
        return drop_register(graph_.bind(again, move_digit(next, again)));
    }

    /// A serial adder, or an AND. When both signs are reached, one more digit holds any overflow.
    Place combine(Update how, Place next) {
        const Place carries[] = {graph_.label(), graph_.label()};
        const Place end = graph_.pop(operand, drop_register(next));
        std::map<std::pair<int, bool>, Place> halfway;
        for (int carry = 0; carry < (how == Update::add ? 2 : 1); ++carry) {
            const auto with_operand = [&](bool a, bool a_is_sign) {
                const auto with_register = [&](bool b, bool b_is_sign) {
                    const int total = how == Update::add ? carry + a + b : a && b;
                    const bool sign = how == Update::add ? (total / 2 + a + b) % 2 : a && b;
                    return tape_.put(
                        left, total % 2 != 0,
                        a_is_sign && b_is_sign ? tape_.put(left, sign, end) : carries[total / 2]);
                };
                // Only a sign's own value matters, apart from its sum with the carry.
                const auto [found, is_new] =
                    halfway.try_emplace({a_is_sign ? 2 * carry + a : carry + a, a_is_sign});
                if (is_new) found->second = take_register_digit(with_register);
                return found->second;
            };
            graph_.bind(carries[carry], take_digit(with_operand));
        }
        return carries[0];
    }

    /// Drops the digits that only repeat the sign of the register left of the head.
    Place trimmed(Place next) {
        const auto below = [&](bool sign) {
            const Place again = graph_.label(), done = tape_.put(left, sign, next);
            const Place same = graph_.pop(left, again), other = graph_.push(left, true, done);
            const Place digit =
                graph_.peek(left, nowhere, sign ? other : same, sign ? same : other);
            return graph_.bind(again, graph_.peek(left, nowhere, done, graph_.pop(left, digit)));
        };
        const Place zero = below(false);
        return graph_.pop(left, graph_.take(left, nowhere, zero, below(true)));
    }

    /// Replaces the operand by the one bit of a test's result.
    Place decide(Test test, Place next) {
        const Place so_far[] = {graph_.label(), graph_.label()};
        for (const bool result : {false, true}) {
            const Place zero = so_far[test == Test::negative ? 0 : result];
            const Place one = so_far[test == Test::odd ? result : test == Test::negative];
            graph_.bind(so_far[result],
                        graph_.take(operand, graph_.push(operand, result, next), zero, one));
        }
        return test == Test::odd ? graph_.take(operand, nowhere, so_far[0], so_far[1]) : so_far[1];
    }

    const Subject& subject_;
    bool has_head_;
    StackGraph graph_{4};
    ListTape tape_{graph_, left, right};
    Place start_ = graph_.label();
    /// Where the next instruction goes, and how many registers are left of the head there.
    Place open_ = start_;
    std::size_t head_ = 0;
    std::size_t registers_ = 0;
    std::vector<Target> labels_;
    std::map<std::string, Routine> routines_;
    std::vector<Place> stops_;
    Place query_ = nowhere;
    std::array<Place, 2> answers_{};
};

}  // namespace

Simulator simulator_of(const Subject& subject) {
    StackCoder coder(subject);
    simulate(subject, coder);
    return std::move(coder).finish();
}

}  // namespace satlin::writers
