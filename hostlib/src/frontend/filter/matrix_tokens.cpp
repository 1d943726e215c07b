#include "frontend/filter/matrix_tokens.hpp"

#include <algorithm>
#include <array>

#include "frontend/text/file_kind.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

using TokenKind = MatrixToken::Kind;

constexpr std::size_t max_tokens = 4'000'000;
constexpr std::string_view marks = ",;=:*/[](){}";
constexpr std::string_view word_ends = ",;=:*[](){}\"% \t\f\v\n";

/// Replaces the minus signs and no-break spaces that come of copying from a web page.
std::string plain_text(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const bool is_minus = text.starts_with(minus_sign);
        const bool is_space = text.starts_with(no_break_space);
        plain += is_minus ? '-' : is_space ? ' ' : text[0];
        text.remove_prefix(is_minus ? minus_sign.size() : is_space ? no_break_space.size() : 1);
    }
    return plain + '\n';
}

class MatrixScanner {
public:
    MatrixScanner(std::string_view text, const std::string& file)
        : text_(plain_text(text)), rest_(text_), where_{file, 1} {}

    std::vector<MatrixToken> scan() && {
        // Growing by doubling would take twice the memory.
        tokens_.reserve(std::min(text_.size(), max_tokens));
        with_position([this] { return where_; },
                      [this] {
                          while (!rest_.empty()) scan_one();
                          settle_commas();
                      });
        return std::move(tokens_);
    }

private:
    void add(TokenKind kind, std::string_view text) {
        if (tokens_.size() == max_tokens) throw LimitError("the file is too long for a filter");
        tokens_.push_back({kind, std::string(text), where_.line});
    }

    std::string_view take(std::size_t length) {
        const std::string_view taken = rest_.substr(0, length);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void scan_one() {
        const char first = rest_[0];
        if (first == '\n') return end_line();
        if (rest_.starts_with("/*")) {
            const std::size_t end = rest_.find("*/", 2);
            if (end == rest_.npos) throw InputError("a comment is never closed");
            where_.line += std::ranges::count(take(end + 2), '\n');
        } else if (first == '%' || rest_.starts_with("//") ||
                   (first == '#' && !is_spreadsheet_error(rest_))) {
            add(TokenKind::comment, take(rest_.find('\n')));
        } else if (rest_.starts_with("\"\"\n") &&
                   (tokens_.empty() || last_is(TokenKind::line_end))) {
            throw InputError("a field is empty");
        } else if (first == '"') {
            line_.is_quoted = !line_.is_quoted;
            take(1);
        } else if (marks.find(first) != marks.npos) {
            scan_mark(take(1)[0]);
        } else if (word_ends.find(first) != word_ends.npos) {
            line_.has_other_separator |=
                last_is(TokenKind::number) && is_meant_as_number(next_word(1));
            take(1);
        } else {
            scan_word();
        }
    }

    bool last_is(TokenKind kind) const { return !tokens_.empty() && tokens_.back().kind == kind; }

    std::string_view next_word(std::size_t from) const {
        std::size_t end = from;
        while (word_ends.find(rest_[end]) == word_ends.npos &&
               (end == from || (rest_[end] != '#' && rest_.substr(end, 2) != "//" &&
                                rest_.substr(end, 2) != "/*")))
            ++end;
        return rest_.substr(from, end - from);
    }

    void scan_word() {
        constexpr std::array<std::string_view, 5> wrappers{"array", "matrix", "float32", "float64",
                                                           "asarray"};
        std::string_view word = take(next_word(0).size());
        if (rest_[0] == '(' && std::ranges::count(wrappers, word.substr(word.rfind('.') + 1)) > 0) {
            take(1);
            open_.push_back(false);
        } else if (word == "dtype" && rest_[0] == '=') {
            take(1 + next_word(1).size());
        } else if (is_meant_as_number(word) ||
                   (word.size() > 2 && word[1] == '.' && is_digit(word[2]))) {
            const bool has_suffix = word.size() > 1 && lower_case(word).ends_with('f') &&
                                    (is_digit(word.end()[-2]) || word.end()[-2] == '.');
            if (has_suffix) word.remove_suffix(1);
            line_.has_point |= word.find('.') != word.npos;
            // A percent sign would pass for a comment, and leave a number 100 times too large.
            const bool is_percent =
                rest_[0] == '%' || (rest_.starts_with(" %") &&
                                    std::string_view(",;\"\t\n").find(rest_[2]) != rest_.npos);
            add(TokenKind::number, std::string(word) + (is_percent ? "%" : ""));
        } else {
            line_.has_words = true;
            add(TokenKind::word, word);
        }
    }

    void scan_mark(char mark) {
        if (mark == '[' || mark == '(' || mark == '{') {
            open_.push_back(true);
            return add(TokenKind::mark, "[");
        }
        if (mark == ']' || mark == ')' || mark == '}') {
            const bool is_wrapper = !open_.empty() && !open_.back();
            if (!open_.empty()) open_.pop_back();
            if (!is_wrapper) add(TokenKind::mark, "]");
            return;
        }
        const bool follows_number = last_is(TokenKind::number);
        if (mark == ',' && open_.empty() && follows_number && is_digit(rest_.data()[-2]) &&
            is_digit(rest_[0])) {
            commas_.push_back(tokens_.size());
            line_.has_inner_comma = true;
            line_.has_other_separator |= line_.is_quoted;
        }
        const std::size_t gap = rest_[0] == ' ' ? 1 : 0;
        if (mark == ';' && follows_number && is_meant_as_number(next_word(gap))) {
            line_.has_other_separator = true;
            line_.may_be_rows |= gap > 0 || line_.has_assignment;
        }
        line_.has_assignment |= mark == '=';
        add(TokenKind::mark, {&mark, 1});
    }

    /// Commas between digits are decimal marks if something else separates the line's numbers.
    void end_line() {
        if (line_.has_inner_comma && !line_.has_point && line_.may_be_rows) {
            throw InputError(
                "the commas may mark decimals, or separate the columns of rows that end in ';'; "
                "put a matrix in brackets");
        }
        if (line_.has_inner_comma && line_.has_other_separator && !line_.has_point)
            decimal_comma_line_ = where_.line;
        if (line_.has_point && !line_.has_words) point_line_ = where_.line;
        add(TokenKind::line_end, take(1));
        ++where_.line;
        line_ = {};
    }

    /// A file has one decimal mark.
    void settle_commas() {
        for (const std::size_t comma : commas_) {
            tokens_[comma].may_be_decimal =
                point_line_ == 0 && is_whole_number(tokens_[comma + 1].text);
        }
        if (decimal_comma_line_ == 0) return;
        where_.line = decimal_comma_line_;
        if (point_line_ != 0)
            throw InputError("the commas may mark decimals, but line {} has points", point_line_);
        for (auto comma = commas_.rbegin(); comma != commas_.rend(); ++comma) {
            MatrixToken& whole = tokens_[*comma - 1];
            MatrixToken& fraction = tokens_[*comma + 1];
            where_.line = whole.line;
            if (fraction.text.find('.') != fraction.text.npos)
                throw InputError("commas separate numbers here, but mark decimals elsewhere");
            whole.text += '.' + fraction.text;
            tokens_[*comma].line = fraction.line = 0;
        }
        std::erase_if(tokens_, [](const MatrixToken& token) { return token.line == 0; });
    }

    std::string text_;
    /// The text that is still to be scanned. It ends with a newline.
    std::string_view rest_;
    Position where_;
    std::vector<MatrixToken> tokens_;
    /// For each open bracket, whether it is a token.
    std::vector<bool> open_;
    /// The commas that may be decimal marks.
    std::vector<std::size_t> commas_;
    std::size_t decimal_comma_line_ = 0;
    std::size_t point_line_ = 0;

    struct {
        bool is_quoted = false;
        bool has_words = false;
        bool has_assignment = false;
        bool has_point = false;
        bool has_inner_comma = false;
        bool has_other_separator = false;
        /// Whether its semicolons may end rows, as in MATLAB.
        bool may_be_rows = false;
    } line_;
};

}  // namespace

std::vector<MatrixToken> matrix_tokens(std::string_view text, const std::string& file) {
    return MatrixScanner(text, file).scan();
}

}  // namespace satlin
