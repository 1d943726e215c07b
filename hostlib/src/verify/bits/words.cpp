#include "verify/bits/words.hpp"

#include "satlin/construct/lines.hpp"
#include "satlin/support/error.hpp"
#include "verify/nets/answers.hpp"

namespace satlin::checking {
namespace {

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

std::optional<WordFeed> WordFeed::of(const Net& net, const CompiledMachine* machine,
                                     const std::vector<std::string>& letters) {
    if (machine != nullptr) return machine_feed(*machine);
    const std::optional<WordLines> lines = word_lines(net);
    if (!lines) return std::nullopt;
    WordFeed feed{.names = letters,
                  .shortest = 1,
                  .is_cyclic = lines->is_cyclic,
                  .must_rest = !lines->is_cyclic,
                  .valid = lines->valid,
                  .taken = lines->taken};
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

WordFeed WordFeed::up_to(const Net& net, const CompiledMachine* machine, const Words& words) {
    net.require_first_order("`longest`");
    std::optional<WordFeed> feed = of(net, machine, words.letters);
    if (words.longest > max_cells) throw LimitError("`longest` can be at most {}", max_cells);
    if (!feed) throw InputError("`longest` needs a machine, or a net that takes words on lines");
    return std::move(*feed);
}

}  // namespace satlin::checking
