#include "verify/bits/word_runs.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "satlin/construct/lines.hpp"
#include "support/parallel.hpp"
#include "verify/bits/failing_word.hpp"
#include "verify/nets/answers.hpp"

namespace satlin::checking {
namespace {

/// A run of a net with no inputs is long after this many ticks.
constexpr std::uint64_t short_run_ticks = 4096;
constexpr std::size_t words_a_batch = 256;
constexpr std::size_t most_word_states = 200'000;
constexpr std::size_t longest_sample = 4096;
constexpr std::size_t random_samples = 4;
/// Samples are tried once listing has taken this long, and get as long.
constexpr std::chrono::milliseconds listing_alone{1000};

/// One word's run so far.
struct Walk {
    enum class End : std::uint8_t { going, safe, failed, open };

    /// Where some guesses have led.
    struct Branch {
        SparseState state;
        /// For each tick, twice the row's place, plus the guess.
        Word rows;

        bool operator==(const Branch& other) const { return state == other.state; }
    };

    Word word;
    /// Those that have not halted, in order. If the run has failed, the one that did.
    std::vector<Branch> branches;
    std::uint64_t ticks = 0;
    End end = End::going;
    /// What a long run found, in place of a branch.
    std::optional<Counterexample> failure;
};

class Walker {
public:
    Walker(const WordRuns& runs, const proof::Readers& readers, const CheckLimits& limits)
        : runs_(runs), feed_(runs.feed), summer_(readers), limits_(limits) {}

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
        if (!finish(walk) || !runs_.long_run) return walk;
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
                       2 * proof::value_in(walk.branches[0].state, *feed_.taken) < 1;
            });
        }
    }

    /// Returns whether it left a long run for `long_run`.
    bool finish(Walk& walk) {
        const bool may_hand_over = runs_.long_run && runs_.net.inputs.empty();
        repeat(walk, [&] {
            if (!feed_.is_cyclic) tick(walk, feed_.after);
            for (std::size_t i = 0; feed_.is_cyclic && i < walk.word.size(); ++i)
                tick(walk, feed_.spellings[walk.word[i]][0] + (i == 0 ? 1 : 0));
            return !may_hand_over || walk.ticks < short_run_ticks;
        });
        return walk.end == Walk::End::going;
    }

private:
    State start(const MachineInput& input) const {
        return feed_.holder != nullptr ? feed_.holder->start(input) : runs_.net.initial_state();
    }

    /// Goes on while `again` says so. By Brent's method, a run that repeats itself is safe.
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
        if (!runs_.fits(branch.state)) {
            walk.end = Walk::End::failed;
            walk.branches = {std::move(branch)};
        } else if (!proof::is_set(branch.state, runs_.net.halt)) {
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
        } else if (walk.branches.size() > most_word_states || limits_.expired()) {
            walk.end = Walk::End::open;
        }
    }

    void tick(Walk& walk, Symbol row) {
        if (walk.end != Walk::End::going) return;
        ++walk.ticks;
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
};

/// Words by length. Those that are sent share the runs of their beginnings, and a state that a
/// shorter word has come to is not followed again.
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
            if (alone.expired() && !std::exchange(has_sampled, true) && !sample(longest)) break;
            if (!(is_sent ? extend(length) : list(length))) break;
            if (feed_.alphabet.empty() || (is_sent && frontier_.empty())) length = longest;
        }
        if (length <= longest && !survey_.failure && !has_sampled) sample(longest);
        return std::move(survey_);
    }

private:
    /// Returns whether the walk is safe.
    bool note(Walk walk) {
        if (walk.end != Walk::End::failed) return walk.end != Walk::End::open;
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

    /// Runs the words on all cores, and returns whether all are safe.
    bool try_all(const std::vector<Word>& words, const CheckLimits& limits) {
        std::vector<Walk> walks(words.size());
        std::atomic<std::size_t> first_unsafe = words.size();
        parallel_for(words.size(), [&](std::size_t i) {
            if (i > first_unsafe) return;
            walks[i] = Walker(runs_, readers_, limits).whole({words[i]});
            if (walks[i].end != Walk::End::safe) first_unsafe = i;
        });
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

    /// Returns false if a word fails.
    bool sample(std::uint64_t longest) {
        const std::size_t length = std::min<std::uint64_t>(longest, longest_sample);
        std::vector<Word> words;
        for (const Symbol symbol : feed_.alphabet) words.emplace_back(length, symbol);
        std::mt19937_64 random;
        for (std::size_t i = 0; i < random_samples && !feed_.alphabet.empty(); ++i) {
            for (Symbol& symbol : words.emplace_back(length))
                symbol = feed_.alphabet[random() % feed_.alphabet.size()];
        }
        try_all(words, at_most(listing_alone, limits_));
        return !survey_.failure;
    }

    const WordRuns& runs_;
    const WordFeed& feed_;
    proof::Readers readers_;
    const CheckLimits& limits_;
    std::vector<Walk> frontier_;
    std::set<std::pair<std::uint64_t, std::vector<SparseState>>> seen_;
    WordsSurvey survey_;
};

WordFeed machine_feed(const CompiledMachine& compiled) {
    const Net& net = compiled.net;
    WordFeed feed{.names = symbols_of(compiled.machine),
                  .alphabet = input_symbols_of(compiled.machine),
                  .rows = {Row(net.inputs.size())},
                  .guess = compiled.guess};
    if (compiled.feed == Feed::initial_state) {
        feed.holder = &compiled;
        return feed;
    }
    feed.spellings.resize(feed.names.size());
    if (compiled.feed == Feed::stream) {
        feed.rows = {{1}};
        for (const Symbol symbol : feed.alphabet) {
            feed.spellings[symbol] = {static_cast<Symbol>(feed.rows.size())};
            feed.rows.push_back({scaled(symbol, -net.inputs[0].fraction_bits)});
        }
        return feed;
    }
    feed.shortest = 1;
    const WordLines lines{
        .letter = {data_line}, .control = valid_line, .inputs = net.inputs.size()};
    feed.rows.insert(feed.rows.end(), {line_row(lines, 0, true), line_row(lines, 1, true)});
    for (const Symbol symbol : feed.alphabet) {
        for (const bool bit : word_bits(compiled.machine, {symbol}))
            feed.spellings[symbol].push_back(bit ? 2 : 1);
    }
    return feed;
}

}  // namespace

std::optional<WordFeed> WordFeed::of(const Net& net, const CompiledMachine* machine,
                                     const std::vector<std::string>& letters) {
    if (machine != nullptr) return machine_feed(*machine);
    const std::optional<WordLines> lines = word_lines(net);
    if (!lines) return std::nullopt;
    WordFeed feed{
        .names = letters, .shortest = 1, .is_cyclic = lines->is_cyclic, .taken = lines->taken};
    for (Symbol letter = 0; letters.empty() && letter >> lines->letter.size() == 0; ++letter)
        feed.names.push_back(Integer(letter).get_str(32));
    for (Symbol letter = 0; letter < feed.names.size(); ++letter) {
        feed.alphabet.push_back(letter);
        feed.spellings.push_back({2 * letter + (feed.is_cyclic ? 0 : 1)});
        for (const bool control : {false, true})
            feed.rows.push_back(line_row(*lines, letter, control));
    }
    return feed;
}

WordsSurvey WordRuns::run_one(const MachineInput& input, const CheckLimits& limits) const {
    return WordLister(*this, limits).one(input);
}

WordsSurvey WordRuns::run_all(std::uint64_t longest, const std::vector<std::uint64_t>& room,
                              const CheckLimits& limits) const {
    if (bound_heights(longest, room, limits))
        return {.safe_below = longest + 1, .is_by_heights = true};
    return WordLister(*this, limits).all(longest);
}

}  // namespace satlin::checking
