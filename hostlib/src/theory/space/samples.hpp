#pragma once

#include <functional>

#include "satlin/machine/machine.hpp"

namespace satlin {

/// Chooses words of any length on which to test a recogniser.
///
/// Random words are nearly always rejected early, so it first finds the short words that are
/// accepted. It stretches and repeats those, and mirrors and doubles random words. Up to a third of
/// a sample is words so found that are accepted, and up to a third is those with one letter
/// changed. The rest are constant or random words.
class WordSampler {
public:
    using Accepts = std::function<bool(const Word&)>;

    /// A length with at most this many words has all of them taken.
    static constexpr std::size_t few_words = 256;

    WordSampler(std::size_t letters, Accepts accepts, std::uint64_t seed = 1);

    /// Whether `sample` gives every word of this length.
    bool takes_all(std::size_t length, std::size_t count) const;
    /// At most `count` different words, unless it takes all. They depend on nothing but the
    /// arguments, the seed and the language.
    std::vector<Word> sample(std::size_t length, std::size_t count);

private:
    const std::vector<Word>& short_accepted();

    std::size_t letters_;
    Accepts accepts_;
    std::uint64_t seed_;
    std::optional<std::vector<Word>> short_accepted_;
};

}  // namespace satlin
