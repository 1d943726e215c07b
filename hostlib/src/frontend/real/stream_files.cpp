// The files from which a stream's symbols come: digits, rows of advice, and tables of words.

#include <algorithm>
#include <map>
#include <set>

#include "frontend/real/stream_text.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

using Symbols = std::vector<std::uint8_t>;

constexpr std::size_t max_stream_file_bytes = 64 << 20;

bool is_separator(char c) {
    return c == ',' || c == ';';
}

/// Digits, with any white space and # comments, and perhaps "0." in front.
class DigitReader {
public:
    DigitReader(std::string_view text, std::uint32_t symbols) : text_(text), symbols_(symbols) {}

    Symbols read(const std::string& file) && {
        with_position([&] { return position_in(text_, at_, file); },
                      [this] {
                          for (; at_ < text_.size(); ++at_) take();
                      });
        return std::move(found_);
    }

private:
    void take() {
        const char c = text_[at_];
        if (const auto symbol = spelled_symbol(c, symbols_)) {
            found_.push_back(*symbol);
        } else if (c == '#') {
            at_ = std::min(text_.find('\n', at_), text_.size());
        } else if (c == '.') {
            take_point();
        } else if (is_separator(c)) {
            if (is_digit_at(at_ - 2) && is_digit_at(at_ - 1)) refuse_separator();
            if (is_digit_at(at_ + 1) && is_digit_at(at_ + 2)) refuse_separator();
        } else if (text_.substr(at_).starts_with(no_break_space)) {
            at_ += no_break_space.size() - 1;
        } else if (c != ' ' && c != '\t' && c != '\n') {
            throw InputError(
                "{} is not one of the stream's {} symbols, which are numbered from 0 whatever "
                "digits they stand for; # starts a comment",
                (c & 0x80) != 0 ? "this character" : in_quotes({&c, 1}), symbols_);
        }
    }

    void take_point() {
        if (has_point_ || found_.size() > 1 || found_ > Symbols{0}) {
            throw InputError(
                "a real weight is at most 1, so only 0 can come before a point; add a whole part "
                "in the equation");
        }
        has_point_ = true;
        found_.clear();
    }

    bool is_digit_at(std::size_t offset) const {
        return offset < text_.size() && spelled_symbol(text_[offset], symbols_);
    }

    [[noreturn]] static void refuse_separator() {
        throw InputError("a comma or semicolon may stand only between single digits");
    }

    std::string_view text_;
    std::uint32_t symbols_;
    std::size_t at_ = 0;
    bool has_point_ = false;
    Symbols found_;
};

/// Calls `read_line` with a lexer at the start of each statement.
template <typename ReadLine>
void read_lines(std::string_view text, const std::string& file, const ReadLine& read_line) {
    Lexer lexer(text);
    with_position([&] { return position_in(text, lexer.blamed(), file); },
                  [&] {
                      while (lexer.next_statement()) read_line(lexer);
                  });
}

/// A word of 0s and 1s, bare or in quotes.
std::string take_bits(Lexer& lexer) {
    std::string word = take_name_or_number(lexer);
    if (word.find_first_not_of("01") != word.npos) {
        throw InputError("{} is not a word of 0s and 1s; # starts a comment", in_quotes(word));
    }
    return word;
}

/// A line for each length from 0 up: the length, and its word unless that is empty.
Symbols read_advice_rows(std::string_view text, const std::string& file) {
    std::map<std::uint32_t, std::string> rows;
    read_lines(text, file, [&](Lexer& lexer) {
        const auto [row, is_new] = rows.try_emplace(lexer.take_count());
        if (!is_new) throw InputError("length {} has two rows", row->first);
        if (!lexer.take_if(":") && !lexer.take_if(",")) lexer.take_if(";");
        if (!lexer.at_end()) row->second = take_bits(lexer);
        lexer.expect_end();
    });
    Symbols symbols;
    std::uint32_t next = 0;
    for (const auto& [length, word] : rows) {
        if (length != next) throw InputError("{}: length {} has no row", file, next);
        for (const char bit : word) symbols.push_back(bit - '0');
        symbols.push_back(end_of_advice);
        ++next;
    }
    return symbols;
}

struct WordTable {
    /// By `word_number`.
    std::set<std::size_t> members;
    std::optional<std::size_t> longest;
    std::optional<SymbolStream> stream;
};

void read_table_line(Lexer& lexer, WordTable& table, const std::string& file) {
    if (lexer.take_if("length")) {
        if (table.longest) throw InputError("'length' is given twice");
        table.longest = lexer.take_count();
        if (table.longest > max_recognised_length) {
            throw LimitError("a table may go up to length {}", max_recognised_length);
        }
    } else if (lexer.take_if("stream")) {
        if (table.stream) throw InputError("'stream' is given twice");
        const StreamText stream = take_stream(lexer);
        if (stream.has_code() || stream.kind == "words") {
            throw InputError("a language's stream has no base or digits, and is not another table");
        }
        table.stream = stream.open("chi", file).stream;
    } else {
        while (!lexer.at_end()) {
            if (lexer.take_if(",") || lexer.take_if(";")) continue;
            table.members.insert(word_number(take_bits(lexer)));
        }
    }
    lexer.expect_end();
}

Language read_table(std::string_view text, const std::string& file, std::uint32_t symbols) {
    WordTable table;
    read_lines(text, file, [&](Lexer& lexer) { read_table_line(lexer, table, file); });
    if (table.stream) {
        if (!table.members.empty()) throw InputError("{}: it has both words and a stream", file);
        return {*table.stream, table.longest};
    }
    if (table.members.empty() && !table.longest) {
        throw InputError("{}: it has no words; for the empty language, give a length", file);
    }
    const std::size_t last = table.members.empty() ? 1 : *table.members.rbegin();
    const std::size_t longest = table.longest.value_or(word_length(last));
    if (word_length(last) > longest) {
        throw InputError("{}: it has a word of length {}, but ends at length {}", file,
                         word_length(last), longest);
    }
    Symbols sequence(words_up_to(longest));
    for (const std::size_t number : table.members) sequence[number - 1] = 1;
    return {finite_stream(std::move(sequence), symbols, {"words", file, true}), longest};
}

SymbolStream open_file(const std::string& kind, const std::string& file, std::uint32_t symbols) {
    const std::string text = read_text_file(file, max_stream_file_bytes);
    if (kind == "file") {
        return finite_stream(DigitReader(text, symbols).read(file), symbols, {kind, file, true});
    }
    if (kind == "rows") {
        if (symbols != end_of_advice + 1)
            throw InputError("rows have three symbols: 0, 1 and the end");
        return finite_stream(read_advice_rows(text, file), symbols, {kind, file, true});
    }
    const Language language = read_table(text, file, symbols);
    if (language.members.origin().kind != kind) {
        throw InputError("{}: it names a stream, where a list of words is needed", file);
    }
    return language.members;
}

Integer whole_argument(const std::string& kind, const std::string& argument) {
    const Rational number = parse_rational(argument);
    if (number.get_den() != 1 || number < 0) throw InputError("{} needs a whole number", kind);
    return number.get_num();
}

}  // namespace

SymbolStream open_stream(const std::string& kind, const std::string& argument,
                         std::uint32_t symbols, const std::filesystem::path& folder) {
    const bool is_file = kind == "file" || kind == "rows" || kind == "words";
    if (!is_file && kind != "sqrt" && kind != "primes" && kind != "random" && kind != "periodic") {
        throw InputError(
            "{} is not a stream: expected file, rows, words, sqrt, primes, random or periodic",
            in_quotes(kind));
    }
    if (argument.empty() != (kind == "primes")) {
        throw InputError("{} takes {} argument", kind, argument.empty() ? "an" : "no");
    }
    if (is_file) return open_file(kind, (folder / argument).string(), symbols);
    if (kind == "primes") return prime_stream(symbols);
    if (kind == "periodic") return periodic_stream(argument, symbols);
    const Integer number = whole_argument(kind, argument);
    if (kind == "sqrt") return sqrt_stream(number, symbols);
    if (!number.fits_ulong_p()) throw InputError("a seed must be below 2^64");
    return random_stream(number.get_ui(), symbols);
}

Language read_language(std::string_view text, const std::string& file) {
    return read_table(text, file, 2);
}

}  // namespace satlin
