#include "frontend/machine/files/head_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"

namespace satlin {
namespace {

Symbol letter_number(std::string_view letter, const std::vector<std::string>& letters) {
    const auto found = std::ranges::find(letters, letter);
    if (found == letters.end()) {
        throw InputError("{} is not in the alphabet, which is {}", in_quotes(letter),
                         fmt::join(letters, " "));
    }
    return found - letters.begin();
}

}  // namespace

std::optional<Reading> reading_named(std::string_view format) {
    if (format == "lr") return Reading::lr;
    if (format == "online") return Reading::on_line;
    if (format == "offline") return Reading::off_line;
    return std::nullopt;
}

Word parse_word(std::string_view text, const std::vector<std::string>& letters) {
    Word word;
    for (const std::string_view letter : split_characters(text))
        word.push_back(letter_number(letter, letters));
    return word;
}

std::string take_label(Lexer& lexer) {
    const bool is_number = lexer.peek().kind == Lexer::Kind::number;
    return is_number ? std::string(lexer.take().text) : lexer.take_name();
}

std::vector<std::string> take_alphabet(Lexer& lexer) {
    std::vector<std::string> letters;
    do {
        std::string letter = single_symbol(take_label(lexer));
        if (std::ranges::count(letters, letter) > 0)
            throw InputError("{} is given twice", in_quotes(letter));
        if (letters.size() == max_letters)
            throw LimitError("at most {} letters are allowed", max_letters);
        letters.push_back(std::move(letter));
        lexer.take_if(",");
    } while (!lexer.at_end());
    return letters;
}

HeadRule take_scan(Lexer& lexer, const ReadingMachine& machine) {
    if (lexer.take_if("*")) return {};
    if (lexer.take_if("letter")) return {HeadPlace::letter};
    if (lexer.take_if("end")) return {HeadPlace::end};
    if (lexer.take_if("begin")) {
        if (machine.reading == Reading::off_line) return {HeadPlace::begin};
        throw InputError("only an off-line machine can reach 'begin'");
    }
    if (!lexer.at_name() && lexer.peek().kind != Lexer::Kind::number)
        lexer.fail_expected("what the head is on: a letter, letter, begin, end or *");
    return {HeadPlace::letter, letter_number(take_label(lexer), machine.letters)};
}

std::string scan_text(const HeadRule& head, const ReadingMachine& machine) {
    if (head.letter) return ' ' + format_name(machine.letters[*head.letter]);
    if (!head.place) return " *";
    if (head.place == HeadPlace::letter) return " letter";
    return head.place == HeadPlace::begin ? " begin" : " end";
}

std::string move_text(const HeadRule& head, Reading reading) {
    if (reading == Reading::lr) return {};
    return head.move == Move::stay ? " stay" : head.move == Move::left ? " left" : " right";
}

Move take_move(Lexer& lexer, Reading reading) {
    if (reading == Reading::lr || lexer.take_if("right")) return Move::right;
    if (lexer.take_if("stay")) return Move::stay;
    if (reading == Reading::on_line) lexer.fail_expected("right or stay, an on-line head's moves");
    if (!lexer.take_if("left")) lexer.fail_expected("left, right or stay");
    return Move::left;
}

}  // namespace satlin
