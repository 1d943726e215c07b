#include "satlin/run/run.hpp"

#include <algorithm>

#include "run/pace.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Takes an engine from tick 0 through a run, and sets the net's one input, if it has one.
class Driver {
public:
    Driver(const CompiledMachine& compiled, Engine& engine, const RunOptions& options,
           std::vector<bool> guesses)
        : compiled_(compiled),
          engine_(engine),
          options_(options),
          guesses_(std::move(guesses)),
          pace_(engine, options.on_progress) {}

    /// Runs to `limit`, and returns the last whole step.
    Snapshot run(std::uint64_t limit) {
        const std::uint64_t last_step = compiled_.steps_at(limit);
        Snapshot end = start();
        if (options_.on_step) {
            options_.on_step(end);
            for (std::uint64_t step = 1; step <= last_step && is_running(); ++step) {
                const std::optional<Snapshot> next = snapshot_at(compiled_.tick_after(step));
                if (next && next->steps == step) options_.on_step(*next);
            }
        }
        if (const auto found = snapshot_at(std::min(limit, compiled_.tick_after(last_step)))) {
            end = *found;
        } else if (engine_.status() == Status::out_of_space) {
            return before_running_out();
        } else if (limit >= compiled_.lead_ticks) {
            if (!options_.may_get_lost) {
                throw Error("at tick {} the neurons stand for no configuration", engine_.ticks());
            }
            is_lost_ = true;
        }
        return finish(limit, std::move(end));
    }

    /// Takes the ticks after the last whole step, in which the net may still halt because no rule
    /// applies.
    Snapshot finish(std::uint64_t limit, Snapshot end) {
        if (!is_running()) return end;
        run_to(limit);
        if (engine_.status() != Status::halted) return end;
        return snapshot_at(limit).value_or(end);
    }

    bool is_lost() const { return is_lost_; }

private:
    bool is_running() const { return engine_.status() == Status::running; }

    Snapshot start() {
        // Some nets hold no configuration until their lead ticks are over.
        return compiled_.decode(engine_.state(), 0)
            .value_or(make_snapshot(compiled_.machine,
                                    start_configuration(compiled_.machine, compiled_.input), 0,
                                    false));
    }

    std::optional<Snapshot> snapshot_at(std::uint64_t tick) {
        run_to(tick);
        return compiled_.decode(engine_.state(), engine_.ticks());
    }

    /// A step that runs out of space part way leaves no configuration, so run again to its start.
    Snapshot before_running_out() {
        const std::uint64_t stopped = engine_.ticks();
        engine_.reset();
        Snapshot end = start();
        end = snapshot_at(std::min(stopped, compiled_.tick_after(compiled_.steps_at(stopped))))
                  .value_or(end);
        run_to(stopped + 1);
        return end;
    }

    /// Sets the input for the next tick, and returns the tick until which it holds.
    std::uint64_t set_input() {
        const std::uint64_t now = engine_.ticks();
        std::vector<Rational> input(1);
        std::uint64_t until = for_ever;
        if (compiled_.feed == Feed::stream) {
            input[0] = compiled_.stream_value(now);
            if (now < compiled_.input.word.size()) until = now + 1;
        } else if (now < compiled_.lead_ticks) {
            until = compiled_.lead_ticks;
        } else if (const std::uint64_t turn =
                       (now - compiled_.lead_ticks) / compiled_.ticks_per_guess;
                   turn < guesses_.size()) {
            input[0] = guesses_[turn] ? 1 : 0;
            until = compiled_.lead_ticks + (turn + 1) * compiled_.ticks_per_guess;
        }
        engine_.set_inputs(input);
        return until;
    }

    void run_to(std::uint64_t tick) {
        while (engine_.ticks() < tick && is_running()) {
            pace_.run_to(compiled_.net.inputs.empty() ? tick : std::min(tick, set_input()));
        }
    }

    const CompiledMachine& compiled_;
    Engine& engine_;
    const RunOptions& options_;
    std::vector<bool> guesses_;
    Pace pace_;
    bool is_lost_ = false;
};

/// Drives an engine's last input with a guess for each tick, and leaves the others to its user.
class GuessingEngine final : public Engine {
public:
    GuessingEngine(Engine& engine, const std::vector<bool>& guesses)
        : engine_(engine), guesses_(guesses) {}

    void reset() override { engine_.reset(); }
    void set_inputs(std::span<const Rational> inputs) override {
        inputs_.assign(inputs.begin(), inputs.end());
    }
    Status run(std::uint64_t count) override {
        for (; count > 0 && status() == Status::running; --count) {
            inputs_.back() = ticks() < guesses_.size() && guesses_[ticks()] ? 1 : 0;
            engine_.set_inputs(inputs_);
            engine_.run(1);
        }
        return status();
    }
    Status status() const override { return engine_.status(); }
    std::uint64_t ticks() const override { return engine_.ticks(); }
    State state() const override { return engine_.state(); }
    Rational value(std::size_t neuron) const override { return engine_.value(neuron); }

private:
    Engine& engine_;
    const std::vector<bool>& guesses_;
    State inputs_;
};

RunResult run_formal(const CompiledMachine& compiled, const EngineFactory& make_engine,
                     const RunOptions& options) {
    if (options.steps || options.on_step) {
        throw InputError(
            "a net that takes its word on lines does not show the machine's steps, so they cannot "
            "be counted or traced");
    }
    // An engine may take long to build, so first see that the word can be sent.
    word_bits(compiled.machine, compiled.input.word);
    std::uint64_t limit = options.ticks.value_or(for_ever);
    RunResult result;
    if (compiled.guess)
        result.search = search_guesses(compiled, {limit, for_ever, options.search_states});
    const Search path = result.search.value_or(Search{});
    if (compiled.guess && !path.answers) limit = path.ticks;
    result.engine = make_engine(compiled.net);
    GuessingEngine guessing(*result.engine, path.guesses);
    const auto answer = ask(compiled.guess ? guessing : *result.engine, compiled,
                            compiled.input.word, limit, options.on_progress);
    result.status = result.engine->status();
    // One path's refusal is no verdict while others are still open.
    const bool is_decided = !compiled.guess || path.verdict != SearchVerdict::cut_short;
    if (result.status == Status::running && (answer || compiled.guess) && is_decided)
        result.status = Status::halted;
    if (!answer) return result;
    const bool has_blank = std::holds_alternative<TuringMachine>(compiled.machine);
    result.end = {
        .halted = true,
        .accepted = answer->accepted,
        .tape = word_text(symbols_of(compiled.machine), answer->word),
        .nonblank = answer->word.size() - (has_blank ? std::ranges::count(answer->word, 0) : 0)};
    return result;
}

/// The tick by which a machine has taken `steps` steps, or has found that it has no next step.
std::uint64_t tick_for_verdict(const CompiledMachine& compiled, std::uint64_t steps) {
    return compiled.tick_after(steps == for_ever ? steps : steps + 1);
}

bool has_no_next_step(const CompiledMachine& compiled, const Snapshot& at) {
    if (!compiled.members.empty()) return at.steps == compiled.input.word.size();
    return successors(compiled.machine, at.configuration).empty();
}

RunResult run_searched(const CompiledMachine& compiled, const EngineFactory& make_engine,
                       const RunOptions& options) {
    const SearchLimits limits{options.ticks.value_or(for_ever), options.steps.value_or(for_ever),
                              options.search_states};
    RunResult result{.search = search_guesses(compiled, limits)};
    const Search& search = *result.search;
    result.engine = make_engine(compiled.net);
    Driver driver(compiled, *result.engine, options, search.guesses);
    result.end = driver.run(search.ticks);
    result.is_lost = driver.is_lost();
    result.status = result.engine->status();
    if (result.status == Status::out_of_space || result.is_lost) return result;
    if (result.end.accepted != (search.verdict == SearchVerdict::accepted)) {
        throw Error("the engine and the exact net disagree on the same guesses");
    }
    result.end.halted = search.verdict != SearchVerdict::cut_short;
    result.status = result.end.halted ? Status::halted : Status::running;
    return result;
}

}  // namespace

RunResult run_machine(const CompiledMachine& compiled, const EngineFactory& make_engine,
                      const RunOptions& options) {
    if (compiled.feed == Feed::lines) return run_formal(compiled, make_engine, options);
    if (compiled.guess) return run_searched(compiled, make_engine, options);
    const std::uint64_t ticks = options.ticks.value_or(for_ever);
    const std::uint64_t steps = options.steps.value_or(for_ever);
    const std::uint64_t limit = std::min(ticks, compiled.tick_after(steps));

    RunResult result{.engine = make_engine(compiled.net)};
    Driver driver(compiled, *result.engine, options, {});
    result.end = driver.run(limit);
    result.is_lost = driver.is_lost();
    // Stopping costs ticks but no step, so a limit on steps allows them.
    if (options.steps && !result.is_lost && has_no_next_step(compiled, result.end)) {
        result.end = driver.finish(std::min(ticks, tick_for_verdict(compiled, steps)), result.end);
    }
    result.status = result.engine->status();
    return result;
}

}  // namespace satlin
