#include "satlin/real/real_net.hpp"

#include <bit>

#include "satlin/support/error.hpp"

namespace satlin {

std::size_t word_number(std::string_view word) {
    if (word.find_first_not_of("01") != word.npos) throw InputError("a word is 0s and 1s");
    std::size_t value = 0;
    for (const char bit : word) value = 2 * value + (bit - '0');
    return words_up_to(word.size()) / 2 + 1 + value;
}

std::string numbered_word(std::size_t number) {
    return fmt::format("{:b}", number).substr(1);
}

std::size_t word_length(std::size_t number) {
    return std::bit_width(number) - 1;
}

std::size_t words_up_to(std::size_t length) {
    if (length > max_recognised_length) {
        throw LimitError("a word of n symbols needs over 2^n digits, so n may be at most {}",
                         max_recognised_length);
    }
    return (std::size_t{2} << length) - 1;
}

void Language::require_words(std::size_t words) const {
    const std::size_t length = word_length(words);
    if (longest && length > *longest) {
        throw InputError(
            "a word of length {} is beyond the table, which ends at length {}: it needs {} digits, "
            "and there are {}",
            length, *longest, words, words_up_to(*longest));
    }
    members.require(words, fmt::format("the word {}", numbered_word(words)));
}

bool Language::contains(std::string_view word) const {
    const std::size_t number = word_number(word);
    require_words(number);
    return members.at(number - 1) == 1;
}

}  // namespace satlin
