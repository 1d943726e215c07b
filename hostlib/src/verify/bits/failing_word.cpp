#include "verify/bits/failing_word.hpp"

#include <algorithm>
#include <atomic>

#include "satlin/engine/host.hpp"
#include "satlin/support/error.hpp"

namespace satlin::checking {
namespace {

/// Of the search's work, one word gets this share at most.
constexpr std::uint64_t word_share = 16;
constexpr std::size_t max_listed_words = 512;
/// Once this many runs have no end in sight, listing words cannot show which is shortest.
constexpr std::size_t max_open_words = 4;
constexpr std::size_t samples_per_length = 4;
constexpr std::uint64_t long_run_ticks = std::uint64_t{1} << 26;

class WordSearch {
public:
    WordSearch(const CompiledMachine& compiled, const Pairing& pairing, const SearchPlan& plan,
               std::uint64_t safe_cells, const CheckLimits& limits)
        : compiled_(compiled),
          pairing_(pairing),
          plan_(plan),
          safe_cells_(safe_cells),
          limits_(limits),
          alphabet_(input_symbols_of(compiled.machine)) {}

    FailingWord run() && {
        overfill();
        const std::size_t listed = list_words();
        if (listed < length_ && compiled_.input.head == 0) try_words({compiled_.input.word}, true);
        for (std::size_t length = listed; length < std::min(length_, longest());
             length += 1 + length / 2) {
            try_words(samples(length), false);
        }
        return {std::move(failure_), length_ <= safe_below_};
    }

private:
    /// A symbol takes a bit at least.
    std::size_t longest() const { return static_cast<std::size_t>(pairing_.bits.value_or(0)) + 2; }

    /// Finds the shortest run of one symbol that does not fit at tick 0.
    void overfill() {
        for (const Symbol symbol : alphabet_) {
            const auto fits = [&](std::size_t length) {
                return std::ranges::all_of(
                    compiled_.start({Word(length, symbol)}),
                    [&](const Rational& value) { return pairing_.kept(value) == value; });
            };
            std::size_t too_long = std::min(length_ - 1, longest());
            if (length_ == 0 || limits_.expired() || fits(too_long)) continue;
            for (std::size_t low = 0; low < too_long;) {
                const std::size_t middle = (low + too_long) / 2;
                fits(middle) ? low = middle + 1 : too_long = middle;
            }
            try_words({Word(too_long, symbol)}, false);
        }
    }

    /// Tries all words, the shortest first, and returns the length at which it stopped.
    std::size_t list_words() {
        std::size_t length = 0;
        std::size_t left = max_listed_words;
        for (std::size_t count = 1; length < length_ && count > 0 && count <= left;
             count *= alphabet_.size()) {
            const bool all_safe = try_words(all_words(alphabet_, length), length == 0);
            if (all_safe && safe_below_ == length) ++safe_below_;
            ++length;
            left -= count;
            if (open_words_ >= max_open_words) break;
        }
        return length;
    }

    std::vector<Word> samples(std::size_t length) const {
        std::mt19937_64 random(length);
        std::vector<Word> words(alphabet_.empty() ? 0 : samples_per_length, Word(length));
        for (Word& word : words) {
            for (Symbol& symbol : word) symbol = alphabet_[random() % alphabet_.size()];
        }
        return words;
    }

    /// The words are of one length. Returns whether all are shown not to fail.
    bool try_words(const std::vector<Word>& words, bool patiently) {
        if (words.empty() || words.front().size() >= length_) return false;
        std::atomic<std::size_t> safe = 0;
        const std::size_t give_up_at = open_words_ + max_open_words;
        auto failure =
            first_failure(words.size(), [&](std::size_t i) -> std::optional<Counterexample> {
                if (open_words_ >= give_up_at || limits_.expired()) return std::nullopt;
                Survey survey = follow(words[i], patiently);
                if (survey.failure)
                    survey.failure->word = word_text(symbols_of(compiled_.machine), words[i]);
                ++(survey.ticks >= plan_.ticks ? safe : open_words_);
                return std::move(survey.failure);
            });
        if (failure)
            std::tie(failure_, length_) = std::pair(std::move(failure), words.front().size());
        return safe == words.size();
    }

    Survey follow(const Word& word, bool patiently) const {
        const SearchPlan plan{plan_.ticks, plan_.work / word_share, 0, compiled_.start({word}),
                              plan_.in_scope};
        Survey survey = search_states(pairing_, plan, limits_);
        if (!patiently || survey.failure || survey.ticks >= plan.ticks) return survey;
        return search_long_run(pairing_, plan, safe_cells_, limits_);
    }

    const CompiledMachine& compiled_;
    const Pairing& pairing_;
    const SearchPlan& plan_;
    std::uint64_t safe_cells_;
    const CheckLimits& limits_;
    Word alphabet_;

    std::optional<Counterexample> failure_;
    /// That of the failure's word.
    std::size_t length_ = SIZE_MAX;
    /// No shorter word fails.
    std::size_t safe_below_ = 0;
    std::atomic<std::size_t> open_words_ = 0;
};

}  // namespace

bool next_word(Word& word, std::size_t letters) {
    for (std::size_t i = word.size(); i-- > 0; word[i] = 0) {
        if (++word[i] < letters) return true;
    }
    return false;
}

std::vector<Word> all_words(const Word& alphabet, std::size_t length) {
    std::vector<Word> words(1);
    for (std::size_t i = 0; i < length; ++i) {
        std::vector<Word> longer;
        for (const Word& word : words) {
            for (const Symbol symbol : alphabet) longer.emplace_back(word).push_back(symbol);
        }
        words = std::move(longer);
    }
    return words;
}

Survey search_long_run(const Pairing& pairing, SearchPlan plan, std::uint64_t safe_cells,
                       const CheckLimits& limits) {
    if (!pairing.inputs.empty() || safe_cells == 0) return {};
    Net net = pairing.reference;
    if (plan.start) net.set_initial_state(*plan.start);
    std::optional<HostEngine> engine;
    try {
        engine.emplace(std::move(net), Budget{.cells = std::min(safe_cells, max_cells)});
    } catch (const LimitError&) {
        return {};  // The stacks start too deep.
    }
    if (engine->path() != HostEngine::Path::graph || engine->plan()->cells > safe_cells) return {};
    const std::uint64_t last = std::min(plan.ticks, long_run_ticks);
    while (engine->status() == Status::running && engine->ticks() < last && !limits.expired()) {
        engine->run(std::min(last - engine->ticks(), long_run_ticks / 16));
    }
    const std::uint64_t done = engine->ticks();
    plan.start = engine->state();
    plan.ticks -= done;
    plan.greedy_work = 0;
    Survey survey = search_states(pairing, plan, limits);
    if (survey.failure) survey.failure->tick += done;
    if (survey.ticks != for_ever) survey.ticks += done;
    return survey;
}

FailingWord find_failing_word(const CompiledMachine& compiled, const Pairing& pairing,
                              const SearchPlan& plan, std::uint64_t safe_cells,
                              const CheckLimits& limits) {
    return WordSearch(compiled, pairing, plan, safe_cells, limits).run();
}

}  // namespace satlin::checking
