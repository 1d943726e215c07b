#include "verify/nets/answers.hpp"

#include <algorithm>

#include "ir/sparse_step.hpp"
#include "satlin/check/nets.hpp"
#include "satlin/support/error.hpp"
#include "verify/bits/words.hpp"

namespace satlin {
namespace checking {

Row line_row(const WordLines& lines, Symbol letter, bool control) {
    Row row(lines.inputs);
    row[lines.control] = control ? 1 : 0;
    for (std::size_t bit = 0; bit < lines.letter.size(); ++bit)
        row[lines.letter[bit]] = letter >> bit & 1U;
    return row;
}

namespace {

/// The inputs after `ticks`, of a word that is sent at once and again after `pause`.
Row sent_row(const WordLines& lines, const Word& word, std::uint64_t pause, std::uint64_t ticks) {
    if (ticks >= pause) ticks -= pause;
    return line_row(lines, ticks < word.size() ? word[ticks] : 0, ticks < word.size());
}

}  // namespace

bool waits_at_rest(const Net& net) {
    const SparseState initial = to_sparse(net.initial_state());
    return SparseStepper(net).step(initial, Row(net.inputs.size())) == initial;
}

LineReply reply_to(const proof::Readers& net, const WordLines& lines, const Word& word,
                   std::uint64_t limit, std::uint64_t pause) {
    proof::Summer summer(net);
    SparseState state = to_sparse(net.net.initial_state());
    LineReply reply;
    reply.is_whole = reply.has_halted = is_set(state, net.net.halt);
    while (!reply.is_whole && reply.ticks < limit) {
        const bool is_sending = reply.ticks < pause + word.size();
        const Row row = sent_row(lines, word, pause, reply.ticks);
        const SparseState before = std::exchange(state, summer.step(state, row));
        const Rational valid = ++reply.ticks > pause ? value_in(state, lines.valid) : 0;
        if (valid != 0) {
            if (reply.levels.empty()) reply.first_tick = reply.ticks;
            reply.levels.emplace_back(valid, value_in(state, lines.data));
        } else {
            reply.is_whole = !reply.levels.empty() || (!is_sending && state == before);
        }
        if (is_set(state, net.net.halt)) reply.is_whole = reply.has_halted = true;
    }
    reply.rests = !reply.has_halted && reply.ticks >= pause + word.size() &&
                  state == to_sparse(net.net.initial_state());
    return reply;
}

}  // namespace checking

namespace {

using checking::LineReply;

/// A word gets this many ticks, and as many again for each letter.
constexpr std::uint64_t reply_ticks = 4096;
constexpr std::size_t longest_random_word = 64;
/// Nets that are not in their initial states after a word get this many ticks before the next.
constexpr std::uint64_t pause_ticks = 64;

WordLines answer_lines(const Net& net) {
    net.require_first_order("a comparison of answers");
    const std::optional<WordLines> lines = word_lines(net);
    if (!lines || lines->is_cyclic || lines->taken) {
        throw InputError(
            "`lines` compares nets that take a letter a tick on D and V, and answer on data and "
            "valid");
    }
    return *lines;
}

class AnswerCheck {
public:
    AnswerCheck(const Net& reference, const Net& net, const CheckLimits& limits)
        : reference_(reference),
          net_(net),
          its_lines_(answer_lines(reference)),
          lines_(answer_lines(net)),
          limits_(limits),
          letters_(std::size_t{1} << lines_.letter.size()),
          both_wait_(checking::waits_at_rest(reference) && checking::waits_at_rest(net)) {
        matching_inputs(reference, net);
    }

    CheckResult run(std::optional<std::uint64_t> longest, const Effort& effort) && {
        const CheckLimits brief = checking::at_most(effort.solver_time, limits_);
        auto shapes =
            checking::prove_same_answers(reference_.net, its_lines_, net_.net, lines_, brief);
        if (!shapes)
            shapes =
                checking::prove_same_answers(net_.net, lines_, reference_.net, its_lines_, brief);
        if (shapes) {
            return {Verdict::proved,
                    fmt::format("The nets give the same answer to every word: they pass through "
                                "the same stacks, by induction over {} shapes.",
                                *shapes)};
        }

        const CheckLimits listing =
            longest ? limits_ : checking::at_most(4 * effort.testing_time, limits_);
        std::uint64_t listed = 0;
        while (listed != longest && agree_on_all(listed + 1, listing)) ++listed;
        if (listed != longest) try_random_words(longest, effort);
        if (refuted_) return std::move(*refuted_);
        if (listed == 0 && limits_.expired()) return out_of_time();
        if (listed == 0) return {Verdict::unknown, "A net does not answer a word of one letter."};
        CheckResult result{
            Verdict::proved,
            fmt::format(
                "The nets give the same answer to every word of up to {} letters: all were run.",
                listed)};
        if (listed != longest) {
            result.conditions["longest"] = listed;
            result.method +=
                fmt::format(" Longer words are not proved, though {} random ones agree.", agreed_);
        }
        if (keeps_state_) {
            result.conditions["words"] = std::uint64_t{1};
            result.method +=
                " That is for one word, sent right after a reset, since a net does not always come "
                "back to its initial state and stay there.";
        }
        if (!result.conditions.empty()) result.verdict = Verdict::bounded;
        return result;
    }

private:
    bool agree_on_all(std::size_t length, const CheckLimits& limits) {
        report_progress(fmt::format("running every word of {} letters", length));
        Word word(length);
        do {
            if (limits.expired() || !agree_on(word)) return false;
        } while (checking::next_word(word, letters_));
        return true;
    }

    void try_random_words(std::optional<std::uint64_t> longest, const Effort& effort) {
        const CheckLimits limits = checking::at_most(effort.testing_time, limits_);
        std::mt19937_64 random;
        while (!refuted_ && !limits.expired()) {
            Word word(1 + random() % std::min<std::uint64_t>(longest.value_or(for_ever),
                                                             longest_random_word));
            for (Symbol& letter : word) letter = random() % letters_;
            if (agree_on(word)) ++agreed_;
        }
    }

    /// False also if a net has not finished its answer.
    bool agree_on(const Word& word, std::uint64_t pause = 0) {
        const std::uint64_t limit = pause + reply_ticks * (1 + word.size());
        const LineReply expected = checking::reply_to(reference_, its_lines_, word, limit, pause);
        const LineReply actual = checking::reply_to(net_, lines_, word, limit, pause);
        const auto [theirs, ours] = std::ranges::mismatch(expected.levels, actual.levels);
        const bool they_end = theirs == expected.levels.end();
        const bool we_end = ours == actual.levels.end();
        if ((they_end && !expected.is_whole) || (we_end && !actual.is_whole)) return false;
        if (they_end && we_end) {
            const bool end_alike =
                (expected.rests && actual.rests) || (expected.has_halted && actual.has_halted);
            if (pause > 0 || (both_wait_ && end_alike)) return true;
            keeps_state_ = true;
            if (!expected.has_halted && !actual.has_halted)
                agree_on(word,
                         std::max({expected.ticks, actual.ticks, std::uint64_t{word.size()}}) +
                             pause_ticks);
            return !refuted_;
        }

        const auto right = they_end ? std::pair<Rational, Rational>() : *theirs;
        const auto wrong = we_end ? std::pair<Rational, Rational>() : *ours;
        const bool is_data = right.first == wrong.first;
        const std::size_t bit = ours - actual.levels.begin();
        Counterexample found{
            .tick = we_end ? actual.ticks : actual.first_tick + bit,
            .neuron = reference_.net.neurons[is_data ? its_lines_.data : its_lines_.valid].name,
            .expected = is_data ? right.second : right.first,
            .actual = is_data ? wrong.second : wrong.first};
        for (std::size_t tick = 0; tick < found.tick; ++tick)
            found.signal.push_back(checking::sent_row(its_lines_, word, pause, tick));
        std::string text;
        for (const Symbol letter : word) text += Integer(letter).get_str(32);
        refuted_ = {Verdict::refuted,
                    fmt::format("The answers to the word '{}'{} differ at bit {}, which is at tick "
                                "{} of the first net and tick {} of the second.",
                                text, pause > 0 ? ", sent a second time," : "", bit + 1,
                                they_end ? expected.ticks : expected.first_tick + bit, found.tick),
                    std::move(found)};
        return false;
    }

    proof::Readers reference_;
    proof::Readers net_;
    WordLines its_lines_;
    WordLines lines_;
    const CheckLimits& limits_;
    std::size_t letters_;
    bool both_wait_;
    std::optional<CheckResult> refuted_;
    std::size_t agreed_ = 0;
    /// Whether a later word may find a net in another state than its initial one.
    bool keeps_state_ = false;
};

}  // namespace

CheckResult check_answers(const Net& reference, const Net& net,
                          std::optional<std::uint64_t> longest, const CheckLimits& limits,
                          const Effort& effort) {
    return AnswerCheck(reference, net, limits).run(longest, effort);
}

}  // namespace satlin
