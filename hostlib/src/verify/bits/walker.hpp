#pragma once

#include <algorithm>
#include <utility>

#include "verify/bits/word_runs.hpp"

namespace satlin::checking {

/// A run of a net with no inputs is long after this many ticks.
inline constexpr std::uint64_t short_run_ticks = 4096;
inline constexpr std::size_t most_word_states = 200'000;

/// One word's run so far.
struct Walk {
    /// An `open` run was given up before it halted, repeated itself or failed.
    enum class End : std::uint8_t { going, safe, failed, open };

    /// The state that one sequence of guesses has led to.
    struct Branch {
        SparseState state;
        /// The inputs of each tick: twice the index in WordFeed::rows, plus the guess.
        Word rows;

        bool operator==(const Branch& other) const { return state == other.state; }
    };

    Word word;
    /// The branches that have not halted, sorted. After a failure, only the one that failed.
    std::vector<Branch> branches;
    std::uint64_t ticks = 0;
    /// The ticks of all its branches.
    std::uint64_t steps = 0;
    End end = End::going;
    /// Whether it has settled, but not in the initial state.
    bool keeps_state = false;
    /// What a long run found, in place of a branch.
    std::optional<Counterexample> failure;
};

/// Runs one word at a time, with all its guesses.
class Walker {
public:
    /// With `is_patient`, a long run is handed over to `runs.long_run` and not given up.
    Walker(const WordRuns& runs, const proof::Readers& readers, const CheckLimits& limits,
           bool is_patient = true)
        : runs_(runs),
          feed_(runs.feed),
          summer_(readers),
          limits_(limits),
          may_hand_over_(is_patient && runs.long_run && runs.net.inputs.empty()) {}

    Walk begin(const MachineInput& input) const {
        Walk walk{input.word};
        admit(walk, {to_sparse(start(input))});
        judge(walk);
        return walk;
    }

    Walk whole(const MachineInput& input) {
        Walk walk = begin(input);
        for (std::size_t i = 0; !feed_.is_cyclic && i < input.word.size(); ++i)
            send(walk, input.word[i]);
        if (!finish(walk)) return walk;
        Survey survey = runs_.long_run(start(input));
        walk.end = survey.failure                  ? Walk::End::failed
                   : survey.ticks >= runs_.horizon ? Walk::End::safe
                                                   : Walk::End::open;
        walk.failure = std::move(survey.failure);
        return walk;
    }

    void send(Walk& walk, Symbol symbol) {
        if (feed_.holder != nullptr) return;
        for (const Symbol row : feed_.spellings[symbol]) {
            repeat(walk, [&] {
                tick(walk, row);
                return feed_.taken && walk.end == Walk::End::going &&
                       2 * value_in(walk.branches[0].state, *feed_.taken) < 1;
            });
        }
    }

    /// Runs on after the word has been sent. Returns whether `long_run` must take over.
    bool finish(Walk& walk) {
        repeat(walk, [&] {
            if (!feed_.is_cyclic) tick(walk, feed_.after);
            for (std::size_t i = 0; feed_.is_cyclic && i < walk.word.size(); ++i)
                tick(walk, feed_.spellings[walk.word[i]][0] + (i == 0 ? 1 : 0));
            return !may_hand_over_ || walk.ticks < std::min(short_run_ticks, runs_.most_steps);
        });
        walk.keeps_state = feed_.must_rest && walk.end == Walk::End::safe &&
                           !walk.branches.empty() && walk.ticks < runs_.horizon &&
                           walk.branches[0].state != to_sparse(runs_.net.initial_state());
        return walk.end == Walk::End::going;
    }

private:
    State start(const MachineInput& input) const {
        return feed_.holder != nullptr ? feed_.holder->start(input) : runs_.net.initial_state();
    }

    /// Calls `again` until it returns false. A run that repeats a state is safe, and is found by
    /// Brent's cycle detection.
    void repeat(Walk& walk, const std::function<bool()>& again) const {
        std::vector<Walk::Branch> earlier;
        for (std::uint64_t round = 1; walk.end == Walk::End::going && again(); ++round) {
            if (walk.end == Walk::End::going && walk.branches == earlier)
                walk.end = Walk::End::safe;
            if ((round & (round - 1)) == 0) earlier = walk.branches;
        }
    }

    void admit(Walk& walk, Walk::Branch branch) const {
        if (walk.end == Walk::End::failed) return;
        if (runs_.in_scope && !runs_.in_scope(branch.state)) return;
        if (!runs_.fits(branch.state)) {
            walk.end = Walk::End::failed;
            walk.branches = {std::move(branch)};
        } else if (!is_set(branch.state, runs_.net.halt)) {
            walk.branches.push_back(std::move(branch));
        }
    }

    void judge(Walk& walk) const {
        if (walk.end != Walk::End::going) return;
        std::ranges::sort(walk.branches, {}, &Walk::Branch::state);
        walk.branches.erase(std::unique(walk.branches.begin(), walk.branches.end()),
                            walk.branches.end());
        if (walk.branches.empty() || walk.ticks >= runs_.horizon) {
            walk.end = Walk::End::safe;
        } else if (walk.branches.size() > most_word_states || walk.steps > runs_.most_steps ||
                   limits_.expired()) {
            walk.end = Walk::End::open;
        }
    }

    void tick(Walk& walk, Symbol row) {
        if (walk.end != Walk::End::going) return;
        ++walk.ticks;
        walk.steps += walk.branches.size();
        for (Walk::Branch& from : std::exchange(walk.branches, {})) {
            if (feed_.guess) {
                Row guessing = feed_.rows[row];
                guessing[*feed_.guess] = 1;
                Walk::Branch other{summer_.step(from.state, guessing), from.rows};
                other.rows.push_back(2 * row + 1);
                admit(walk, std::move(other));
            }
            from.state = summer_.step(from.state, feed_.rows[row]);
            if (!runs_.net.inputs.empty()) from.rows.push_back(2 * row);
            admit(walk, std::move(from));
        }
        judge(walk);
    }

    const WordRuns& runs_;
    const WordFeed& feed_;
    proof::Summer summer_;
    const CheckLimits& limits_;
    bool may_hand_over_;
};

}  // namespace satlin::checking
