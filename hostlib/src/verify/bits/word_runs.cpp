#include "verify/bits/word_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <set>

#include "support/parallel.hpp"
#include "verify/bits/walker.hpp"
#include "verify/nets/answers.hpp"

namespace satlin::checking {
namespace {

constexpr std::size_t words_a_batch = 256;
constexpr std::size_t longest_sample = 4096;
constexpr std::size_t random_samples = 4;
/// A search for a failure lists this many words, or until this many runs have no end in sight.
constexpr std::size_t most_listed_words = 512;
constexpr std::size_t most_open_words = 4;
/// Once listing has taken this long, some long words are sampled, for as long again.
constexpr std::chrono::milliseconds listing_alone{1000};

/// Runs words in order of length. Words that are sent on inputs share the runs of their prefixes,
/// and a state that a shorter word has reached is not followed again.
class WordLister {
public:
    WordLister(const WordRuns& runs, const CheckLimits& limits)
        : runs_(runs), feed_(runs.feed), readers_(runs.net), limits_(limits) {}

    WordsSurvey one(const MachineInput& input) && {
        if (note(Walker(runs_, readers_, limits_).whole(input))) survey_.safe_below = for_ever;
        return std::move(survey_);
    }

    WordsSurvey all(std::uint64_t longest) && {
        const CheckLimits alone = at_most(listing_alone, limits_);
        const bool is_sent = feed_.holder == nullptr && !feed_.is_cyclic;
        bool has_sampled = false;
        std::uint64_t& length = survey_.safe_below;
        for (length = is_sent ? 0 : feed_.shortest; length <= longest; ++length) {
            report_progress("running every word, by length", length, longest);
            if (alone.expired() && !std::exchange(has_sampled, true) && !sample(longest)) break;
            if (!(is_sent ? extend(length) : list(length))) break;
            if (feed_.alphabet.empty() || (is_sent && frontier_.empty())) length = longest;
        }
        if (length <= longest && !survey_.failure && !has_sampled) sample(longest);
        return std::move(survey_);
    }

    WordsSurvey failing(std::size_t too_long) && {
        const MachineInput& own = feed_.holder->input;
        overfill(too_long);
        std::size_t length = 0;
        for (std::size_t count = 1, left = most_listed_words;
             beats(length) && count > 0 && count <= left && open_words_ < most_open_words;
             left -= count, count *= feed_.alphabet.size(), ++length) {
            const bool is_safe =
                try_all(all_words(feed_.alphabet, length), limits_, most_open_words, length == 0);
            if (is_safe && survey_.safe_below == length) ++survey_.safe_below;
        }
        if (beats(length) && beats(own.word.size()) && own.head == 0) try_all({own.word}, limits_);
        for (; length < too_long && beats(length); length += 1 + length / 2)
            try_all(random_words(length), limits_, most_open_words, false);
        return std::move(survey_);
    }

private:
    /// Whether a word of this length is shorter than any that has failed.
    bool beats(std::size_t length) const { return !survey_.failure || length < survey_.length; }

    /// Finds the shortest run of one symbol that does not fit at tick 0.
    void overfill(std::size_t too_long) {
        for (const Symbol symbol : feed_.alphabet) {
            const auto fits = [&](std::size_t length) {
                return runs_.fits(to_sparse(feed_.holder->start({Word(length, symbol)})));
            };
            if (!beats(0) || limits_.expired()) return;
            std::size_t high = beats(too_long) ? too_long : survey_.length - 1;
            if (fits(high)) continue;
            for (std::size_t low = 0; low < high;) {
                const std::size_t middle = (low + high) / 2;
                fits(middle) ? low = middle + 1 : high = middle;
            }
            try_all({Word(high, symbol)}, limits_);
        }
    }

    /// Returns whether the walk is safe.
    bool note(Walk walk) {
        if (walk.keeps_state) survey_.keeps_state = true;
        if (walk.end != Walk::End::failed) return walk.end != Walk::End::open;
        survey_.state.clear();
        Counterexample& found =
            survey_.failure.emplace(walk.failure.value_or(Counterexample{.tick = walk.ticks}));
        found.word = word_text(feed_.names, walk.word);
        survey_.length = walk.word.size();
        if (walk.failure) return false;
        survey_.state = std::move(walk.branches[0].state);
        for (const Symbol row : walk.branches[0].rows) {
            found.signal.push_back(feed_.rows[row / 2]);
            if (feed_.guess) found.signal.back()[*feed_.guess] = row % 2;
        }
        return false;
    }

    /// Runs the words on all cores, until one fails or `most_open` have no end in sight. Returns
    /// whether all are safe.
    bool try_all(const std::vector<Word>& words, const CheckLimits& limits,
                 std::size_t most_open = 1, bool is_patient = true) {
        std::vector<Walk> walks(words.size(), {.end = Walk::End::open});
        std::atomic<std::size_t> failed = words.size();
        std::atomic<std::size_t> open = 0;
        parallel_for(words.size(), [&](std::size_t i) {
            if (i > failed || open >= most_open) return;
            walks[i] = Walker(runs_, readers_, limits, is_patient).whole({words[i]});
            if (walks[i].end == Walk::End::failed) failed = i;
            if (walks[i].end == Walk::End::open) ++open;
        });
        open_words_ += open;
        const auto first = std::ranges::find(walks, Walk::End::failed, &Walk::end);
        if (first != walks.end()) return note(std::move(*first));
        return std::ranges::all_of(walks, [&](Walk& walk) { return note(std::move(walk)); });
    }

    bool list(std::size_t length) {
        Word places(length);
        for (bool has_more = true; has_more;) {
            std::vector<Word> words;
            while (has_more && words.size() < words_a_batch) {
                for (Symbol& symbol : words.emplace_back(places)) symbol = feed_.alphabet[symbol];
                has_more = next_word(places, feed_.alphabet.size());
            }
            if (!try_all(words, limits_)) return false;
        }
        return true;
    }

    bool extend(std::size_t length) {
        Walker walker(runs_, readers_, limits_);
        const auto reach = [&](Walk walk) {
            if (walk.end == Walk::End::going) {
                std::pair<std::uint64_t, std::vector<SparseState>> key;
                if (runs_.horizon != for_ever) key.first = walk.ticks;
                for (const Walk::Branch& branch : walk.branches) key.second.push_back(branch.state);
                if (length >= feed_.shortest && !seen_.insert(std::move(key)).second) return true;
                frontier_.push_back(walk);
                if (length >= feed_.shortest) walker.finish(walk);
            }
            return note(std::move(walk)) && seen_.size() <= most_word_states;
        };
        if (length == 0) return reach(walker.begin({}));
        for (const Walk& shorter : std::exchange(frontier_, {})) {
            for (const Symbol symbol : feed_.alphabet) {
                Walk walk = shorter;
                walk.word.push_back(symbol);
                walker.send(walk, symbol);
                if (!reach(std::move(walk))) return false;
            }
        }
        return true;
    }

    std::vector<Word> random_words(std::size_t length) const {
        std::mt19937_64 random(length);
        std::vector<Word> words(feed_.alphabet.empty() ? 0 : random_samples, Word(length));
        for (Word& word : words) {
            for (Symbol& symbol : word) symbol = feed_.alphabet[random() % feed_.alphabet.size()];
        }
        return words;
    }

    /// Returns false if a word fails.
    bool sample(std::uint64_t longest) {
        const std::size_t length = std::min<std::uint64_t>(longest, longest_sample);
        std::vector<Word> words = random_words(length);
        for (const Symbol symbol : feed_.alphabet)
            words.emplace(words.end() - random_samples, length, symbol);
        try_all(words, at_most(listing_alone, limits_));
        return !survey_.failure;
    }

    const WordRuns& runs_;
    const WordFeed& feed_;
    proof::Readers readers_;
    const CheckLimits& limits_;
    std::vector<Walk> frontier_;
    std::set<std::pair<std::uint64_t, std::vector<SparseState>>> seen_;
    std::size_t open_words_ = 0;
    WordsSurvey survey_;
};

}  // namespace

WordsSurvey WordRuns::run_one(const MachineInput& input, const CheckLimits& limits) const {
    return WordLister(*this, limits).one(input);
}

WordsSurvey WordRuns::run_all(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                              const CheckLimits& limits) const {
    WordsSurvey survey = bound_heights(longest, room, limits)
                             ? WordsSurvey{.safe_below = longest + 1, .is_by_heights = true}
                             : WordLister(*this, limits).all(longest);
    if (feed.must_rest && !waits_at_rest(net)) survey.keeps_state = true;
    return survey;
}

WordsSurvey WordRuns::find_failure(std::size_t too_long, const CheckLimits& limits) const {
    return WordLister(*this, limits).failing(too_long);
}

CheckResult WordRuns::verdict(const WordsSurvey& survey, std::uint64_t longest,
                              std::string_view space) const {
    if (survey.safe_below <= feed.shortest && longest >= feed.shortest) {
        return {Verdict::unknown,
                fmt::format("{} are not proved enough for any length of word.", space)};
    }
    const std::uint64_t length = std::min(survey.safe_below - 1, longest);
    CheckResult result{
        Verdict::proved,
        fmt::format(
            "{} are enough for every word of up to {} symbols{}: {}.", space, length,
            horizon == for_ever ? "" : fmt::format(", as far as tick {}", horizon),
            survey.is_by_heights ? "by induction over the stacks' heights" : "all were run")};
    if (length < longest) result.conditions["longest"] = length;
    if (length < longest && !survey.failure)
        result.method += " Longer words were too many, or their runs too long.";
    if (survey.keeps_state) {
        result.conditions["words"] = std::uint64_t{1};
        result.method +=
            " That is for one word, sent right after a reset, since the net does not always come "
            "back to its initial state and stay there.";
    }
    if (!result.conditions.empty()) result.verdict = Verdict::bounded;
    return result;
}

}  // namespace satlin::checking
