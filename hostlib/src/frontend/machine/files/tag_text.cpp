#include "frontend/machine/files/tag_text.hpp"

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

constexpr std::string_view halting_letter = "H";
constexpr std::size_t max_text_bytes = 16 << 20;

using Letters = std::vector<std::string_view>;

/// A word as written, before its letters are known.
struct Written {
    Letters letters;
    Position position;
};

Letters letters_of(std::string_view text) {
    Letters letters;
    for (const std::string_view part : split_words(text)) {
        for (const std::string_view letter : split_characters(part)) letters.push_back(letter);
    }
    return letters;
}

class TagReader {
public:
    /// Statements are divided by line ends, commas and semicolons.
    void read_line(std::string_view line, const Position& position) {
        for (const std::string_view part : split(line.substr(0, line.find('#')), ';')) {
            for (const std::string_view statement : split(part, ',')) {
                if (!trimmed(statement).empty()) read_statement(trimmed(statement), position);
            }
        }
    }

    void set_word(std::string_view text, const Position& position) {
        word_ = Written{letters_of(text), position};
    }

    TagSystem finish(const std::string& file) && {
        if (productions_.empty()) throw InputError("{}: there are no productions", file);
        if (!word_) throw InputError("{}: there is no word; add 'input: WORD' or `input`", file);
        add_letter(halting_letter);
        system_.letters = letters_.names();
        for (const Written& production : productions_) {
            system_.productions.push_back(resolve(production));
        }
        system_.word = resolve(*word_);
        return std::move(system_);
    }

private:
    void read_statement(std::string_view text, const Position& position) {
        if (const std::size_t colon = text.find(':');
            colon != text.npos && lower_case(trimmed(text.substr(0, colon))) == "input") {
            if (word_) throw InputError("the input is given twice");
            set_word(text.substr(colon + 1), position);
            return;
        }
        // Several productions may share a line: each arrow takes the letter before it.
        Letters all = letters_of(text);
        if (arrow_length(all, 1) == 0) {
            throw InputError("expected a production such as 'a -> bc', or 'input: WORD', not {}",
                             in_quotes(text));
        }
        for (std::size_t at = 0; at < all.size(); ++at) {
            const std::size_t arrow = arrow_length(all, at + 1);
            if (arrow == 0) {
                productions_.back().letters.push_back(all[at]);
                continue;
            }
            if (all[at] == halting_letter) throw InputError("H halts, so it has no production");
            add_letter(all[at]);
            productions_.push_back({{}, position});
            at += arrow;
        }
    }

    static std::size_t arrow_length(const Letters& all, std::size_t at) {
        if (at + 1 < all.size() && all[at] == "-" && all[at + 1] == ">") return 2;
        return at < all.size() && all[at] == "\u2192" ? 1 : 0;
    }

    void add_letter(std::string_view letter) {
        if (letters_.find(letter)) throw InputError("{} has two productions", in_quotes(letter));
        letters_.add(letter);
    }

    Word resolve(const Written& written) const {
        Word word;
        for (const std::string_view letter : written.letters) {
            const auto found = letters_.find(letter);
            if (!found) {
                throw InputError("{}: {} has no production, and only H halts",
                                 to_string(written.position), in_quotes(letter));
            }
            word.push_back(*found);
        }
        return word;
    }

    TagSystem system_;
    NameTable letters_;
    std::vector<Written> productions_;
    std::optional<Written> word_;
};

}  // namespace

TagSystem read_tag_system(std::string_view text, const std::string& file,
                          const std::optional<std::string>& input_text) {
    TagReader reader;
    Position position{file};
    for (const std::string_view line : split(text, '\n')) {
        ++position.line;
        with_position([&] { return position; }, [&] { reader.read_line(line, position); });
    }
    if (input_text) {
        with_position(input_option, [&] { reader.set_word(*input_text, input_option()); });
    }
    return std::move(reader).finish(file);
}

std::optional<TagSystem> load_tag_system(const std::string& argument,
                                         const std::optional<std::string>& input_text) {
    if (lower_case(argument).ends_with(".tag")) {
        return read_tag_system(read_text_file(argument, max_text_bytes), argument, input_text);
    }
    std::error_code too_long;
    if (argument.find("->") == argument.npos || std::filesystem::exists(argument, too_long)) {
        return std::nullopt;
    }
    return read_tag_system(argument, "productions", input_text);
}

}  // namespace satlin
