#include "frontend/text/lexer.hpp"

#include <algorithm>
#include <charconv>

#include "frontend/text/text.hpp"

namespace satlin {
namespace {

bool starts_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

bool continues_word(char c) {
    return starts_word(c) || is_digit(c) || c == '.';
}

std::string unescaped(std::string_view text) {
    std::string name;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\\' || text[++i] == '\\' || text[i] == '"') {
            name += text[i];
            continue;
        }
        const std::string_view hex = text.substr(i + 1, 2);
        unsigned char byte = 0;
        if (text[i] != 'x' ||
            std::from_chars(hex.begin(), hex.end(), byte, 16).ptr - hex.begin() != 2) {
            throw InputError(R"(the escapes in a name are \", \\ and \x with two hex digits)");
        }
        name += static_cast<char>(byte);
        i += 2;
    }
    return name;
}

}  // namespace

bool is_bare_name(std::string_view name) {
    return !name.empty() && starts_word(name[0]) && std::ranges::all_of(name, continues_word);
}

bool Lexer::next_statement() {
    while (!at_end()) scan();
    while (at_end() && next_ < text_.size()) scan();
    return !at_end();
}

void Lexer::seek(std::size_t offset) {
    next_ = offset;
    depth_ = 0;
    scan();
}

Lexer::Token Lexer::take() {
    const Token taken = token_;
    if (!at_end()) scan();
    blamed_ = taken.offset;
    return taken;
}

bool Lexer::take_if(std::string_view wanted) {
    if (token_.text != wanted) return false;
    take();
    return true;
}

void Lexer::expect(std::string_view wanted) {
    if (!take_if(wanted)) fail_expected(in_quotes(wanted));
}

void Lexer::expect_end() {
    if (!at_end()) fail_expected("the end of the line");
}

std::string Lexer::take_name() {
    if (!at_name()) fail_expected("a name");
    const Token name = take();
    if (name.kind == Kind::word) return std::string(name.text);
    return unescaped(name.text.substr(1, name.text.size() - 2));
}

std::uint32_t Lexer::take_count() {
    if (token_.kind != Kind::number) fail_expected("a whole number");
    return parse_count(take().text);
}

void Lexer::fail_expected(std::string_view what) {
    blamed_ = token_.offset;
    throw InputError("expected {}, not {}", what,
                     at_end() ? "the end of the line" : in_quotes(token_.text));
}

void Lexer::skip_blanks() {
    for (;; ++next_) {
        while (text_.substr(next_).starts_with(no_break_space)) next_ += no_break_space.size();
        if (at(next_) == '#') next_ = std::min(text_.find('\n', next_), text_.size());
        const char c = at(next_);
        if (c != ' ' && c != '\t' && c != '\r' && (c != '\n' || depth_ == 0)) return;
    }
}

void Lexer::scan() {
    skip_blanks();
    token_.offset = next_;
    const char c = at(next_);
    if (next_ >= text_.size() || c == '\n') {
        if (depth_ > 0) {
            blamed_ = outermost_open_;
            throw InputError("this '(' is never closed");
        }
        token_ = {Kind::end, {}, next_};
        next_ += c == '\n';
        return;
    }
    if (starts_word(c)) {
        token_.kind = Kind::word;
        while (continues_word(at(next_))) ++next_;
    } else if (is_digit(c) || c == '.') {
        scan_number();
    } else if (c == '"') {
        scan_quoted();
    } else {
        scan_mark();
    }
    token_.text = text_.substr(token_.offset, next_ - token_.offset);
}

void Lexer::scan_number() {
    token_.kind = Kind::number;
    while (is_digit(at(next_)) || at(next_) == '.') ++next_;
    if (at(next_) != 'e' && at(next_) != 'E' && at(next_) != '^') return;
    const std::size_t exponent = next_ + 1 + (at(next_ + 1) == '-' || at(next_ + 1) == '+');
    if (!is_digit(at(exponent))) return;
    for (next_ = exponent; is_digit(at(next_));) ++next_;
}

void Lexer::scan_quoted() {
    token_.kind = Kind::quoted;
    for (++next_; at(next_) != '"'; ++next_) {
        if (at(next_) == '\\') ++next_;
        if (next_ >= text_.size() || at(next_) == '\n') {
            blamed_ = token_.offset;
            throw InputError("this quote is never closed");
        }
    }
    ++next_;
}

void Lexer::scan_mark() {
    token_.kind = Kind::mark;
    const char c = text_[next_++];
    if (c == '-' && at(next_) == '>') ++next_;
    if (c == ')' && depth_ > 0) --depth_;
    if (c == '(' && depth_++ == 0) outermost_open_ = token_.offset;
    if (depth_ > max_nesting) {
        blamed_ = token_.offset;
        throw LimitError("parentheses may nest at most {} deep", max_nesting);
    }
    if ((c & 0x80) != 0) {
        blamed_ = token_.offset;
        throw InputError("this character is not ASCII, so it can only stand in a \"quoted\" name");
    }
}

}  // namespace satlin
