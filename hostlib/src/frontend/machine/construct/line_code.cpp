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
        const Word code = bits_of(place - alphabet.begin(), index_bits(alphabet.size()));
        bits.insert(bits.end(), code.begin(), code.end());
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
    std::optional<Word> word = symbols_in({bits.begin(), bits.end()}, width);
    if (!word) throw InputError("an answer has {} bits a symbol, but {} came", width, bits.size());
    if (!word->empty() && std::ranges::max(*word) >= symbols) {
        throw InputError("the answer has code {}, which no symbol has", std::ranges::max(*word));
    }
    return {false, std::move(*word)};
}

}  // namespace satlin
