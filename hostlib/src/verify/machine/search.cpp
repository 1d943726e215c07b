#include <algorithm>
#include <atomic>
#include <random>

#include "support/parallel.hpp"
#include "verify/machine/trial.hpp"

namespace satlin::proof {
namespace {

constexpr std::size_t batch = 16;
/// The steps for which a short word, and a random one, is run.
constexpr std::uint64_t short_steps = 48;
constexpr std::uint64_t long_steps = 400;
/// A net on lines shows no steps. None of the constructions takes many more ticks than this.
constexpr std::uint64_t ticks_per_hidden_step = 24;

class Searcher {
public:
    Searcher(const Pair& pair, Word alphabet, std::uint64_t ticks, const CheckLimits& limits)
        : pair_(pair),
          alphabet_(std::move(alphabet)),
          on_lines_(pair.compiled.feed == Feed::lines),
          budget_(ticks),
          limits_(limits) {}

    WordSearch run(const std::vector<Word>& leads) && {
        std::vector<Word> seeds;
        std::ranges::copy_if(leads, std::back_inserter(seeds),
                             [&](const Word& word) { return is_input(word); });
        if (!seeds.empty()) {
            phase(budget_ / 4, short_steps, [&](std::size_t n) {
                Word word = seeds[n % seeds.size()];
                for (const Symbol symbol : nth_word(n / seeds.size())) word.push_back(symbol);
                return word;
            });
        }
        phase(budget_ / 2, short_steps, [&](std::size_t n) { return nth_word(n); });
        if (const Word& own = pair_.compiled.input.word; is_input(own)) {
            seeds.push_back(own);
            try_words({own}, budget_ / 8);
        }
        phase(budget_, long_steps, [&](std::size_t) { return random_word(seeds); });
        return std::move(result_);
    }

private:
    bool is_input(const Word& word) const {
        return std::ranges::all_of(
            word, [&](Symbol symbol) { return std::ranges::count(alphabet_, symbol) > 0; });
    }

    /// Words are numbered in order of length.
    Word nth_word(std::size_t n) const {
        Word word;
        for (; n > 0 && !alphabet_.empty(); n = (n - 1) / alphabet_.size()) {
            word.push_back(alphabet_[(n - 1) % alphabet_.size()]);
        }
        return word;
    }

    /// Most machines soon reject a word of the wrong form, so half of these words are a seed with
    /// a few changes.
    Word random_word(const std::vector<Word>& seeds) {
        if (alphabet_.empty()) return {};
        const bool is_variant = !seeds.empty() && random_() % 2 == 0;
        Word word = is_variant ? seeds[random_() % seeds.size()] : Word{};
        for (std::uint64_t edits = 1 + random_() % (is_variant ? 4 : 24); edits > 0; --edits) {
            const bool repeats = !word.empty() && random_() % 2 == 0;
            const Symbol symbol =
                repeats ? word[random_() % word.size()] : alphabet_[random_() % alphabet_.size()];
            const auto place = word.begin() + random_() % (word.size() + 1);
            if (is_variant && place != word.end() && random_() % 3 == 0) {
                word.erase(place);
            } else {
                word.insert(place, symbol);
            }
        }
        return word;
    }

    /// Tries words until the work done in all reaches `until`.
    template <typename Next>
    void phase(std::uint64_t until, std::uint64_t steps, const Next& next) {
        for (std::size_t n = 0; spent_ < until && !is_over();) {
            std::vector<Word> words;
            std::size_t longest = 0;
            while (words.size() < batch)
                longest = std::max(longest, words.emplace_back(next(n++)).size());
            const std::uint64_t all = steps + longest;
            try_words(words,
                      on_lines_ ? all * ticks_per_hidden_step : pair_.compiled.tick_after(all));
        }
    }

    bool is_over() const { return result_.fault || limits_.expired(); }

    void try_words(const std::vector<Word>& words, std::uint64_t ticks) {
        if (is_over()) return;
        report_progress("looking for a word that shows a fault", result_.runs);
        std::vector<TrialResult> results(words.size(), {std::nullopt, 1});
        std::atomic<std::size_t> first_fault = words.size();
        parallel_for(words.size(), [&](std::size_t i) {
            if (i > first_fault || (on_lines_ && words[i].empty())) return;
            results[i] = run_trial(pair_, words[i], ticks, result_.runs + i, limits_);
            if (results[i].fault) first_fault = i;
        });
        for (TrialResult& result : results) {
            spent_ += result.cost;
            if (!result_.fault) result_.fault = std::move(result.fault);
        }
        result_.runs += words.size();
    }

    const Pair& pair_;
    Word alphabet_;
    bool on_lines_;
    std::uint64_t budget_;
    const CheckLimits& limits_;
    std::uint64_t spent_ = 0;
    std::mt19937_64 random_;
    WordSearch result_;
};

/// The input alphabet, and the other marks of the tape that `--input` takes.
Word with_tape_marks(const Machine& machine, Word alphabet) {
    const std::vector<std::string>& names = symbols_of(machine);
    for (Symbol symbol = 1; symbol < names.size(); ++symbol) {
        if (names[symbol].size() == 1 && std::ranges::count(alphabet, symbol) == 0)
            alphabet.push_back(symbol);
    }
    return alphabet;
}

}  // namespace

WordSearch search_words(const Pair& pair, const std::vector<Word>& leads, std::uint64_t ticks,
                        const CheckLimits& limits) {
    const Word alphabet = input_symbols_of(pair.compiled.machine);
    const Word wider = with_tape_marks(pair.compiled.machine, alphabet);
    WordSearch first = Searcher(pair, alphabet, ticks, limits).run(leads);
    if (first.fault || wider == alphabet || pair.compiled.feed == Feed::lines) return first;
    WordSearch second = Searcher(pair, wider, ticks / 2, limits).run(leads);
    second.runs += first.runs;
    return second;
}

}  // namespace satlin::proof
