#include "verify/machine/trial.hpp"

#include <algorithm>
#include <random>

#include "satlin/construct/lines.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/support/error.hpp"
#include "verify/nets/answers.hpp"

namespace satlin::proof {
namespace {

/// The search's budget charges a decoding as one tick, and one more for this many neurons.
constexpr std::size_t neurons_a_tick = 100;
/// A net on lines may take this many times as long as the construction's.
constexpr std::uint64_t slowest = 16;

/// A run of the checked net on one word. The construction's net, its twin, runs beside it only
/// where the interpreter cannot say what is right: which rule a guess takes, and when an answer
/// comes.
class Trial {
public:
    Trial(const Pair& pair, const Word& word, std::uint64_t seed)
        : pair_(pair),
          compiled_(pair.compiled),
          edited_(pair.edited),
          summer_(pair.edited_readers),
          state_(to_sparse(edited_.start({word}))),
          inputs_(edited_.net.inputs.size()),
          random_(seed),
          run_{word} {
        if (!compiled_.guess && compiled_.feed != Feed::lines) return;
        twin_summer_.emplace(pair.compiled_readers);
        twin_ = to_sparse(compiled_.start({word}));
    }

    TrialResult from_initial_state(std::uint64_t ticks, const CheckLimits& limits) && {
        Configuration now = start_configuration(edited_.machine, {run_.word});
        for (const std::uint64_t lead = edited_.lead_ticks; tick() <= ticks && !limits.expired();
             step()) {
            const bool halted = is_set(state_, edited_.net.halt);
            const bool on_time = tick() >= lead && (tick() - lead) % edited_.ticks_per_step == 0;
            if (on_time || halted) {
                if (!follows(now, on_time, halted)) return failed();
                if (halted) break;
            }
            if (compiled_.guess && tick() >= lead &&
                (tick() - lead) % edited_.ticks_per_guess == 0) {
                inputs_[0] = random_() % 2;
            }
        }
        return {std::nullopt, cost_};
    }

    TrialResult on_lines(std::uint64_t ticks, const CheckLimits& limits) && {
        const std::vector<bool> bits = word_bits(compiled_.machine, run_.word);
        std::vector<bool> answer;
        while (tick() <= ticks && !limits.expired()) {
            inputs_[data_line] = tick() < bits.size() && bits[tick()] ? 1 : 0;
            inputs_[valid_line] = tick() < bits.size() ? 1 : 0;
            if (compiled_.guess && random_() % 4 == 0) inputs_[*compiled_.guess] = random_() % 2;
            step();
            const auto differs = [&](std::size_t line) {
                return value_in(state_, edited_.net.outputs[line]) !=
                       value_in(twin_, compiled_.net.outputs[line]);
            };
            const bool is_valid = is_set(twin_, compiled_.net.outputs[valid_line]);
            if (differs(valid_line) || (is_valid && differs(data_line))) {
                if (!compiled_.guess && is_only_late(bits, ticks)) break;
                return failed("its output lines are wrong");
            }
            if (is_valid) answer.push_back(is_set(twin_, compiled_.net.outputs[data_line]));
            if (tick() <= bits.size() || !twin_.empty()) continue;
            if (!state_.empty() && state_[0].first < compiled_.net.neurons.size()) {
                return failed("it has not returned to 0");
            }
            if (!compiled_.guess) require_right(answer);
            break;
        }
        return {std::nullopt, cost_};
    }

private:
    /// Whether the net gives the construction's answer at another time, or may yet.
    bool is_only_late(const std::vector<bool>& bits, std::uint64_t ticks) const {
        const auto reply = [&](const Readers& readers, std::uint64_t limit) {
            const Net& net = readers.net;
            const WordLines lines{.letter = {data_line},
                                  .control = valid_line,
                                  .data = net.outputs[data_line],
                                  .valid = net.outputs[valid_line],
                                  .inputs = net.inputs.size()};
            return checking::reply_to(readers, lines, {bits.begin(), bits.end()}, limit);
        };
        const checking::LineReply expected = reply(pair_.compiled_readers, ticks);
        const checking::LineReply actual =
            reply(pair_.edited_readers, slowest * (expected.ticks + slowest));
        if (expected.is_whole) return actual.is_whole && actual.levels == expected.levels;
        const auto [theirs, ours] = std::ranges::mismatch(expected.levels, actual.levels);
        return theirs == expected.levels.end() || (ours == actual.levels.end() && !actual.is_whole);
    }

    std::uint64_t tick() const { return run_.signal.size(); }

    void step() {
        state_ = summer_.step(state_, inputs_);
        if (twin_summer_) twin_ = twin_summer_->step(twin_, inputs_);
        run_.signal.push_back(inputs_);
        cost_ += twin_summer_ ? 2 : 1;
    }

    TrialResult failed(std::string what = {}) {
        if (!what.empty()) run_.what = std::move(what);
        return {std::move(run_), cost_};
    }

    /// Whether the net's state is one that may follow `now`, which it then replaces.
    bool follows(Configuration& now, bool on_time, bool halted) {
        const Machine& machine = edited_.machine;
        const bool is_start = tick() <= edited_.lead_ticks;
        const std::vector<Configuration> next =
            is_start ? std::vector{now} : successors(machine, now);
        const std::optional<Snapshot> seen = edited_.decode(state_, tick());
        cost_ += 1 + edited_.net.neurons.size() / neurons_a_tick;
        if (!seen) {
            run_.what = "its neurons encode no configuration of the machine";
        } else if (seen->halted != halted) {
            run_.what = halted ? "it halts too soon" : "it fails to halt";
        } else if (!is_allowed(*seen, now, next, on_time)) {
            run_.what = "its configuration is not the machine's";
        } else if (twin_summer_ && state_ != twin_ && seen != compiled_.decode(twin_, tick())) {
            run_.what = "it takes another rule than the guesses choose";
        } else {
            now = seen->configuration;
            return true;
        }
        const std::vector<State> right = compiled_.encode(next.empty() ? now : next[0]);
        if (!right.empty()) run_.wanted = right[0];
        return false;
    }

    bool is_allowed(const Snapshot& seen, const Configuration& now,
                    const std::vector<Configuration>& next, bool on_time) const {
        const Machine& machine = edited_.machine;
        const Configuration& at = seen.configuration;
        if (seen.accepted != make_snapshot(machine, at, 0, seen.halted).accepted) return false;
        if (tick() > edited_.lead_ticks && seen.steps == edited_.steps_at(tick() - 1)) {
            // It took no step. A stack machine may have a rule for just one of the guesses.
            const bool may_stop = next.empty() || (next.size() == 1 && compiled_.guess &&
                                                   std::holds_alternative<StackMachine>(machine));
            return seen.halted && may_stop && at == now;
        }
        return on_time && seen.halted == states_of(machine)[at.state].halts &&
               std::ranges::find(next, at) != next.end();
    }

    /// The lines agreed with the construction's, so a wrong answer is the construction's own.
    void require_right(const std::vector<bool>& bits) const {
        const Machine& machine = compiled_.machine;
        const Snapshot end = interpret(machine, {run_.word}, tick());
        const Answer answer = bits.empty() ? Answer{} : read_answer(machine, bits);
        const bool is_right = is_recogniser(machine)
                                  ? answer.accepted == end.accepted
                                  : word_text(symbols_of(machine), answer.word) == end.tape;
        if (end.halted && is_right) return;
        throw UnmetError("the construction's own net gives the wrong answer for '{}'",
                         word_text(symbols_of(machine), run_.word));
    }

    const Pair& pair_;
    const CompiledMachine& compiled_;
    const CompiledMachine& edited_;
    Summer summer_;
    SparseState state_;
    std::optional<Summer> twin_summer_;
    SparseState twin_;
    std::vector<Rational> inputs_;
    std::mt19937_64 random_;
    Fault run_;
    std::uint64_t cost_ = 1 + edited_.net.neurons.size() / neurons_a_tick;
};

/// Where no neuron differs from the construction's net, the fault is in which neuron halts or is
/// an output, or in the construction itself.
Counterexample without_difference(const Pair& pair, const Fault& fault, const State& state) {
    const Net& net = pair.edited.net;
    const Net& reference = pair.compiled.net;
    const auto found = [&](std::size_t neuron, const Rational& expected, const Rational& actual) {
        return Counterexample{.tick = fault.signal.size(),
                              .neuron = net.neurons[neuron].name,
                              .expected = expected,
                              .actual = actual};
    };
    const auto value = [&](std::optional<std::size_t> neuron) {
        return neuron ? state[*neuron] : Rational(0);
    };
    if (value(net.halt) != value(reference.halt)) {
        return found(net.halt.value_or(reference.halt.value_or(0)), value(reference.halt),
                     value(net.halt));
    }
    for (std::size_t i = 0; i < reference.outputs.size(); ++i) {
        const Rational& expected = state[reference.outputs[i]];
        if (state[net.outputs[i]] != expected)
            return found(net.outputs[i], expected, state[net.outputs[i]]);
    }
    for (std::size_t i = 0; fault.wanted && i < fault.wanted->size(); ++i) {
        if (state[i] != (*fault.wanted)[i]) return found(i, (*fault.wanted)[i], state[i]);
    }
    const std::size_t flag = net.halt.value_or(0);
    return found(flag, state[flag] == 1 ? 0 : 1, state[flag]);
}

Counterexample first_difference(const Pair& pair, const Fault& fault) {
    const Net& net = pair.edited.net;
    Summer stepper(net);
    Summer twin_stepper(pair.compiled.net);
    SparseState state = to_sparse(pair.edited.start({fault.word}));
    SparseState twin = to_sparse(pair.compiled.start({fault.word}));
    for (std::uint64_t tick = 0;; ++tick) {
        if (state != twin) {
            const State actual = to_dense(state, net.neurons.size());
            const State expected = to_dense(twin, pair.compiled.net.neurons.size());
            const auto [left, right] = std::ranges::mismatch(expected, actual);
            if (left != expected.end()) {
                return {.tick = tick,
                        .neuron = net.neurons[left - expected.begin()].name,
                        .expected = *left,
                        .actual = *right};
            }
        }
        if (tick == fault.signal.size()) break;
        state = stepper.step(state, fault.signal[tick]);
        twin = twin_stepper.step(twin, fault.signal[tick]);
    }
    return without_difference(pair, fault, to_dense(state, net.neurons.size()));
}

}  // namespace

TrialResult run_trial(const Pair& pair, const Word& word, std::uint64_t ticks, std::uint64_t seed,
                      const CheckLimits& limits) {
    Trial trial(pair, word, seed);
    return pair.compiled.feed == Feed::lines ? std::move(trial).on_lines(ticks, limits)
                                             : std::move(trial).from_initial_state(ticks, limits);
}

CheckResult refutation(const Pair& pair, Fault fault) {
    Counterexample found = first_difference(pair, fault);
    found.word = word_text(symbols_of(pair.compiled.machine), fault.word);
    std::string method = fmt::format("The net was run on the word '{}', and at tick {} {}.",
                                     *found.word, fault.signal.size(), fault.what);
    if (!pair.edited.net.inputs.empty()) found.signal = std::move(fault.signal);
    return {Verdict::refuted, std::move(method), std::move(found)};
}

}  // namespace satlin::proof
