#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace satlin {

inline constexpr std::size_t max_nesting = 200;

/// Whether a name needs no quotes.
bool is_bare_name(std::string_view name);

/// The tokens of a .net or .stack file. A statement ends with its line, unless a parenthesis is
/// open. Mistakes are thrown as bare causes, and `blamed` says where they are.
class Lexer {
public:
    enum class Kind : std::uint8_t { word, quoted, number, mark, end };

    struct Token {
        Kind kind = Kind::end;
        std::string_view text;
        std::size_t offset = 0;
    };

    explicit Lexer(std::string_view text) : text_(text) {}

    /// Goes past the end of this statement and any blank lines. False at the end of the text.
    bool next_statement();
    /// Goes back to the statement that starts at `offset`.
    void seek(std::size_t offset);

    const Token& peek() const { return token_; }
    bool at_end() const { return token_.kind == Kind::end; }
    bool at_name() const { return token_.kind == Kind::word || token_.kind == Kind::quoted; }

    Token take();
    /// Takes the next token if it is this word or mark.
    bool take_if(std::string_view wanted);
    void expect(std::string_view wanted);
    void expect_end();
    std::string take_name();
    std::uint32_t take_count();
    [[noreturn]] void fail_expected(std::string_view what);

    /// The offset of the token last taken, or of the fault last thrown.
    std::size_t blamed() const { return blamed_; }
    void blame(std::size_t offset) { blamed_ = offset; }

private:
    void scan();
    void skip_blanks();
    void scan_quoted();
    void scan_number();
    void scan_mark();
    char at(std::size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }

    std::string_view text_;
    Token token_;
    std::size_t next_ = 0;
    std::size_t blamed_ = 0;
    std::size_t depth_ = 0;
    std::size_t outermost_open_ = 0;
};

}  // namespace satlin
