#include "theory/space/samples.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "satlin/support/error.hpp"
#include "verify/bits/words.hpp"

namespace satlin {
namespace {

constexpr std::size_t longest_seed = 8;
constexpr std::size_t tries_a_word = 4;

std::vector<Word> every_word(std::size_t letters, std::size_t length) {
    Word alphabet(letters);
    std::iota(alphabet.begin(), alphabet.end(), 0);
    return checking::all_words(alphabet, length);
}

Word word_from(std::size_t length, const std::function<std::size_t(std::size_t)>& letter_at) {
    Word word(length);
    for (std::size_t i = 0; i < length; ++i) word[i] = letter_at(i);
    return word;
}

/// Different words of one length, in the order in which they were drawn.
class Draw {
public:
    Draw(std::size_t letters, std::size_t length, std::uint64_t seed)
        : letters_(letters), length_(length), random_(seed ^ (length << 32U)) {}

    bool add(const Word& word) {
        const bool is_new = std::ranges::find(words, word) == words.end();
        if (is_new) words.push_back(word);
        return is_new;
    }

    Word random_word() {
        return word_from(length_, [&](std::size_t) { return below(letters_); });
    }

    /// The first tries stretch the shortest seeds, whose long runs of a letter strain a counter.
    Word likely_word(const std::vector<Word>& seeds, std::size_t attempt) {
        if (seeds.empty() || attempt % 4 == 2) {
            const Word half = random_word();
            const bool mirrors = attempt % 8 < 4;
            return word_from(length_, [&](std::size_t i) {
                return half[mirrors ? std::min(i, length_ - 1 - i) : i % ((length_ + 1) / 2)];
            });
        }
        const Word& seed = seeds[attempt < 2 ? attempt % seeds.size() : below(seeds.size())];
        const std::size_t size = seed.size();
        return word_from(length_, [&](std::size_t i) {
            return seed[attempt % 4 == 3 ? i % size : (2 * i + 1) * size / (2 * length_)];
        });
    }

    /// The first rounds change the middle and the ends.
    Word near_miss(Word word, std::size_t round) {
        const std::array places{length_ / 2, length_ - 1, std::size_t{0}, (length_ - 1) / 2};
        Symbol& letter = word[round < places.size() ? places[round] : below(length_)];
        letter = (letter + 1 + below(letters_ - 1)) % letters_;
        return word;
    }

    std::vector<Word> words;

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }

    std::size_t letters_;
    std::size_t length_;
    std::mt19937_64 random_;
};

}  // namespace

WordSampler::WordSampler(std::size_t letters, Accepts accepts, std::uint64_t seed)
    : letters_(letters), accepts_(std::move(accepts)), seed_(seed) {
    if (letters == 0) throw InputError("the alphabet is empty, so there are no words to try");
}

bool WordSampler::takes_all(std::size_t length, std::size_t count) const {
    std::size_t room = std::max(count, few_words);
    for (std::size_t i = 0; i < length && room > 0 && letters_ > 1; ++i) room /= letters_;
    return room > 0;
}

const std::vector<Word>& WordSampler::short_accepted() {
    if (short_accepted_) return *short_accepted_;
    std::vector<Word> found;
    for (std::size_t length = 1; length <= longest_seed && takes_all(length, 0); ++length)
        std::ranges::copy_if(every_word(letters_, length), std::back_inserter(found), accepts_);
    return short_accepted_.emplace(std::move(found));
}

std::vector<Word> WordSampler::sample(std::size_t length, std::size_t count) {
    if (letters_ == 1) return {Word(length)};
    if (takes_all(length, count)) return every_word(letters_, length);
    Draw draw(letters_, length, seed_);
    Draw tried = draw;
    std::vector<Word> accepted;
    for (std::size_t attempt = 0; attempt < count && 3 * accepted.size() < count; ++attempt) {
        const Word word = draw.likely_word(short_accepted(), attempt);
        if (tried.add(word) && accepts_(word)) draw.add(accepted.emplace_back(word));
    }
    for (std::size_t miss = 0; !accepted.empty() && 3 * (miss + 1) <= count; ++miss)
        draw.add(draw.near_miss(accepted[miss % accepted.size()], miss / accepted.size()));
    for (Symbol letter = 0; letter < letters_ && draw.words.size() + 1 < count; ++letter)
        draw.add(Word(length, letter));
    for (std::size_t i = 0; i < tries_a_word * count && draw.words.size() < count; ++i)
        draw.add(draw.random_word());
    return std::move(draw.words);
}

}  // namespace satlin
