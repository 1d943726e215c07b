#include <algorithm>

#include "satlin/construct/lines.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

std::vector<bool> word_bits(const Machine& machine, const Word& word) {
    if (word.empty()) throw InputError("the lines cannot carry the empty word: V would never rise");
    const Word alphabet = input_symbols_of(machine);
    std::vector<bool> bits;
    for (const Symbol symbol : word) {
        const auto place = std::ranges::find(alphabet, symbol);
        if (place == alphabet.end()) {
            throw InputError("'{}' is not in the input alphabet, so the lines have no code for it",
                             symbols_of(machine).at(symbol));
        }
        for (std::uint32_t i = index_bits(alphabet.size()); i-- > 0;) {
            bits.push_back(((place - alphabet.begin()) >> i & 1) != 0);
        }
    }
    return bits;
}

Answer read_answer(const Machine& machine, const std::vector<bool>& bits) {
    if (is_recogniser(machine)) {
        if (bits.size() != 1) throw InputError("a verdict is one bit, but {} came", bits.size());
        return {bits[0]};
    }
    const std::size_t symbols = symbols_of(machine).size();
    const std::uint32_t width = index_bits(symbols);
    if (bits.size() % width != 0) {
        throw InputError("an answer has {} bits a symbol, but {} came", width, bits.size());
    }
    Word word(bits.size() / width);
    for (std::size_t i = 0; i < bits.size(); ++i) word[i / width] += word[i / width] + bits[i];
    if (!word.empty() && std::ranges::max(word) >= symbols) {
        throw InputError("the answer has code {}, which is no symbol's", std::ranges::max(word));
    }
    return {false, std::move(word)};
}

}  // namespace satlin
