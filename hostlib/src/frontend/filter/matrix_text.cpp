#include "frontend/filter/matrix_text.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "frontend/filter/matrix_tokens.hpp"
#include "frontend/text/number_budget.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

using Tokens = std::span<const MatrixToken>;

std::string letters_and_digits(std::string_view text) {
    std::string kept = lower_case(text);
    std::erase_if(kept, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); });
    return kept;
}

/// Whether a title with such a word may be giving a number that changes the filter.
bool speaks_of_gain(const MatrixToken& word) {
    constexpr std::array<std::string_view, 9> stems{"gain",  "scal",  "factor", "multipl", "divid",
                                                    "shift", "norma", "times",  "ampli"};
    const std::string lower = lower_case(word.text);
    return std::ranges::any_of(stems, [&](auto stem) { return lower.find(stem) != lower.npos; });
}

class TableParser {
public:
    TableParser(std::string_view text, const std::string& file, bool (*is_label)(std::string_view))
        : tokens_(matrix_tokens(text, file)),
          where_{file},
          is_label_(is_label),
          budget_(text.size()) {}

    std::vector<NumberTable> parse() && {
        with_position([this] { return where_; },
                      [this] {
                          while (next_ < tokens_.size()) parse_statement();
                          check_columns();
                      });
        for (NumberTable& table : tables_) table.has_section_header = has_section_header_;
        return std::move(tables_);
    }

private:
    using Kind = MatrixToken::Kind;

    const MatrixToken& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }

    const MatrixToken& take() {
        where_.line = peek().line;
        return tokens_[next_++];
    }

    bool at_line_end() const {
        return peek().kind == Kind::line_end || peek().kind == Kind::comment;
    }

    Tokens rest_of_line() const {
        std::size_t end = next_;
        while (tokens_[end].kind != Kind::line_end && tokens_[end].kind != Kind::comment) ++end;
        return Tokens(tokens_).subspan(next_, end - next_);
    }

    void parse_statement() {
        std::size_t empty_fields = 0;
        for (; peek().is(",;"); take()) ++empty_fields;
        where_.line = peek().line;
        if (at_line_end()) return check_header(take().text);
        // MATLAB underlines a label.
        if (peek().text.find_first_not_of('-') == std::string::npos && peek().text.size() > 2) {
            take();
            return;
        }
        if (peek().kind == Kind::word) {
            if (!parse_label()) parse_title();
            return;
        }
        if (empty_fields > 0 && !peek().is("[")) throw InputError("a field is empty");
        if (tables_.empty()) start_table("");
        parse_values();
    }

    void start_table(std::string label) {
        constexpr std::size_t max_tables = 16;
        if (tables_.size() == max_tables) throw InputError("the file has too many labels");
        tables_.push_back({std::move(label), where_.line});
        factor_ = 1;
        leaves_ = 0;
        has_semicolons_ = false;
    }

    /// Takes `SOS Matrix:`, `g =` or a C array's declaration, and what follows it on the line.
    bool parse_label() {
        constexpr std::size_t max_words = 8;
        std::string label;
        std::size_t length = 0;
        for (; peek(length).kind == Kind::word && length < max_words; ++length)
            label += letters_and_digits(peek(length).text);
        const std::string last = letters_and_digits(peek(length - 1).text);
        std::size_t end = length;
        if (peek(end).is("[")) {
            while (end < length + max_words && !peek(end).is("=") &&
                   peek(end).kind != Kind::line_end)
                ++end;
            if (!peek(end).is("=")) end = length;
        }
        const bool is_list = peek(end).is("=") && (peek(end + 1).is("[") || peek(end + 2).is("["));
        if (is_list && !is_label_(label)) {
            label = is_label_(last) ? last : "";
        } else if (!is_label_(label) ||
                   (peek(end).is(",;=:") && peek(end + 1).kind == Kind::word)) {
            return false;
        }
        const bool is_assigned = peek(end).is("=");
        next_ += end + (peek(end).is(",;=:") ? 1 : 0);
        start_table(std::move(label));
        tables_.back().is_assigned = is_assigned;
        if (!at_line_end() && !peek().is(",;")) parse_values();
        return true;
    }

    void parse_title() {
        const Tokens line = rest_of_line();
        const auto count = [&](Kind kind) {
            return std::ranges::count(line, kind, &MatrixToken::kind);
        };
        const bool may_matter =
            count(Kind::number) >= count(Kind::word) || std::ranges::any_of(line, speaks_of_gain);
        std::string text;
        for (const MatrixToken& token : line) text += token.text + ' ';
        check_header(text);
        const bool follows_numbers = std::ranges::any_of(
            tables_, [](const NumberTable& table) { return !table.rows.empty(); });
        if (count(Kind::number) > 0 && (may_matter || follows_numbers)) {
            throw InputError(
                "the line has numbers, but {} is not a label that satlin knows; put # before it if "
                "it is a title",
                in_quotes(line[0].text));
        }
        if (follows_numbers) throw InputError("{} is not a number", in_quotes(line[0].text));
        if (count(Kind::number) > 0)
            note(fmt::format("{}: the line is taken for a title, and is not read",
                             to_string(where_)));
        next_ += line.size();
    }

    /// Refuses a title or a comment that names the coefficients in another order than they are
    /// read.
    void check_header(std::string text) {
        constexpr std::array<std::string_view, 6> order{"b0", "b1", "b2", "a0", "a1", "a2"};
        std::ranges::replace_if(
            text, [](char c) { return c == ',' || c == ';'; }, ' ');
        std::vector<std::string> words;
        std::vector<std::ptrdiff_t> places;
        for (const std::string_view word : split_words(text)) {
            std::string name = letters_and_digits(word);
            const auto* const found = std::ranges::find(order, name);
            if (found != order.end()) places.push_back(found - order.begin());
            if (!name.empty()) words.push_back(std::move(name));
        }
        if (words.size() == 2 && std::ranges::all_of(words, is_label_)) pair_line_ = where_.line;
        if (places.size() < 5 || places.size() > 6) return;
        if (!std::ranges::is_sorted(places))
            throw InputError("the columns must be in the order b0, b1, b2, a0, a1, a2");
        has_section_header_ |= places.size() == 6;
        // Between b2 and a1, a header may have a 1 for a0. More words there make it a formula.
        const auto b2 = std::ranges::find(words, "b2"), a1 = std::ranges::find(words, "a1");
        const bool has_a0 = a1 - b2 > 2 || (a1 - b2 == 2 && b2[1].starts_with('1'));
        if (places.size() == 5 && !has_a0) five_names_line_ = where_.line;
    }

    /// Refuses numbers that would be read otherwise than a header names them.
    void check_columns() {
        for (const NumberTable& table : tables_) {
            const auto has_width = [&](std::size_t width) {
                return !table.rows.empty() && table.rows[0].size() == width;
            };
            if (five_names_line_ != 0 && has_width(6)) {
                where_.line = five_names_line_;
                throw InputError(
                    "the header names five coefficients, but six columns must be b0, b1, b2, a0, "
                    "a1, a2; a gain needs a label, as in g = 0.5");
            }
            if (pair_line_ != 0 && has_width(2) && table.label.empty() && leaves_ == 0) {
                where_.line = pair_line_;
                throw InputError(
                    "the header may name columns or rows; put each label before its own numbers, "
                    "as in b = [1 1]");
            }
        }
    }

    Rational take_number() {
        const MatrixToken& token = take();
        if (token.text == "...")
            throw InputError(
                "'...' stands for numbers that were left out when the array was printed");
        if (token.kind == Kind::line_end) throw InputError("a number is missing");
        Rational number = parse_rational(token.text);
        budget_.spend(number);
        return number;
    }

    void add_number(bool starts_row) {
        NumberTable& table = tables_.back();
        const Rational number = take_number() * factor_;
        budget_.spend(number);
        if (starts_row) {
            table.rows.emplace_back();
            table.lines.push_back(where_.line);
        }
        table.rows.back().push_back(number);
    }

    void parse_values() {
        NumberTable& table = tables_.back();
        // A factor on a line of its own is for the whole table, as MATLAB prints it. One before a
        // bracket is for that group alone.
        const bool has_factor =
            peek(1).is("*") && factor_ == 1 && (table.rows.empty() || peek(2).is("["));
        if (has_factor) {
            factor_ = take_number();
            take();
            if (at_line_end()) return;
            if (!peek().is("["))
                throw InputError("put brackets around the numbers that the factor multiplies");
        }
        if (!table.rows.empty() && (leaves_ > 0) != peek().is("[")) {
            throw InputError(
                "only some of the numbers are in brackets; a gain needs a label, as in "
                "g = 0.5");
        }
        if (!peek().is("[")) return parse_line();
        parse_group();
        if (has_factor) factor_ = 1;
        table.may_be_wrapped = leaves_ == 1 && !has_semicolons_;
    }

    /// A row ends with its line, or at the next label.
    void parse_line() {
        NumberTable& table = tables_.back();
        const std::size_t first = next_;
        const bool is_first = table.rows.empty();
        add_number(true);
        std::size_t separators = 0;
        while (!at_line_end() && (separators == 0 || !is_label_(letters_and_digits(peek().text)))) {
            if (peek().is(",;")) {
                ++separators;
                take();
                continue;
            }
            if (std::exchange(separators, 0) > 1) throw InputError("a field is empty");
            add_number(false);
        }
        table.may_be_decimal =
            is_first && table.rows[0].size() == 2 && tokens_[first + 1].may_be_decimal;
    }

    /// Innermost groups are rows, unless there is just one: then lines and semicolons end rows.
    void parse_group() {
        NumberTable& table = tables_.back();
        if (leaves_ == 1) join_rows(0);
        const std::size_t first_new = table.rows.size();
        const std::size_t first_line = peek().line;
        take();
        for (std::size_t depth = 1; depth > 0;) {
            if (next_ + 1 == tokens_.size()) {
                where_.line = first_line;
                throw InputError("a bracket is never closed");
            }
            if (peek().is("[]")) {
                depth += take().is("[") ? 1 : -1;
            } else if (at_line_end() || peek().is(",;")) {
                take();
            } else {
                parse_leaf(depth > 1);
            }
        }
        if (!peek().is("/*")) return;
        const bool divides = take().is("/");
        // 4/2 is one token, so [...]/4/2 would divide by 2.
        if (divides && peek().text.find('/') != std::string::npos)
            throw InputError("a list may be divided only once; write one divisor");
        const Rational number = take_number();
        if (divides && number == 0) throw InputError("division by zero");
        for (NumberRow& row : std::span(table.rows).subspan(first_new)) {
            for (Rational& entry : row) budget_.spend(entry *= divides ? 1 / number : number);
        }
    }

    /// The numbers of a group that holds no other.
    void parse_leaf(bool is_nested) {
        NumberTable& table = tables_.back();
        std::size_t before = next_ - 1;
        while (tokens_[before].kind != Kind::mark) --before;
        const std::size_t first_row = table.rows.size();
        ++leaves_;
        bool follows_comma = false;
        for (bool starts_row = true; !peek().is("]") && next_ + 1 < tokens_.size();) {
            where_.line = peek().line;
            if (peek().is("[") || (!tokens_[before].is("[") && peek().kind == Kind::number))
                throw InputError("the brackets hold both numbers and groups, or an empty field");
            if (peek().text == "..." && !table.label.empty() && !is_nested &&
                peek(1).kind == Kind::line_end && next_ + 2 < tokens_.size()) {
                next_ += 2;
            } else if (at_line_end() || peek().is(";")) {
                has_semicolons_ |= peek().is(";");
                starts_row |= take().is(";") || !follows_comma;
            } else if (peek().is(",")) {
                if (std::exchange(follows_comma, true)) throw InputError("a field is empty");
                take();
            } else {
                add_number(std::exchange(starts_row, false));
                follows_comma = false;
            }
        }
        if (is_nested || leaves_ > 1) join_rows(first_row);
    }

    void join_rows(std::size_t first) {
        NumberTable& table = tables_.back();
        if (table.rows.size() <= first + 1) return;
        if (has_semicolons_) throw InputError("a row in brackets has rows of its own");
        for (const NumberRow& row : std::span(table.rows).subspan(first + 1))
            table.rows[first].insert(table.rows[first].end(), row.begin(), row.end());
        table.rows.resize(first + 1);
        table.lines.resize(first + 1);
    }

    std::vector<MatrixToken> tokens_;
    std::size_t next_ = 0;
    Position where_;
    bool (*is_label_)(std::string_view);
    NumberBudget budget_;
    std::vector<NumberTable> tables_;
    bool has_section_header_ = false;
    /// Where a header names five of a section's six numbers, and where one is two labels; or 0.
    std::size_t five_names_line_ = 0;
    std::size_t pair_line_ = 0;
    // These describe the table that is being read.
    Rational factor_ = 1;
    std::size_t leaves_ = 0;
    bool has_semicolons_ = false;
};

}  // namespace

std::vector<NumberTable> read_tables(std::string_view text, const std::string& file,
                                     bool (*is_label)(std::string_view)) {
    return TableParser(text, file, is_label).parse();
}

}  // namespace satlin
