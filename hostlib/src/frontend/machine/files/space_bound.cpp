#include "satlin/formats/reading_text.hpp"

#include "frontend/text/lexer.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr std::size_t longest_formula = 200;

Integer ceiling_of(const Rational& value) {
    return -floor(-value);
}

class FormulaReader {
public:
    FormulaReader(std::string_view text, std::uint64_t n) : lexer_(text), n_(n) {}

    Rational read() {
        lexer_.next_statement();
        Rational value = sum();
        lexer_.expect_end();
        if (lexer_.next_statement()) throw InputError("a formula is one line");
        return value;
    }

private:
    Rational sum() {
        for (Rational value = product();;) {
            if (lexer_.take_if("+")) {
                value += product();
            } else if (lexer_.take_if("-")) {
                value -= product();
            } else {
                return value;
            }
        }
    }

    Rational product() {
        for (Rational value = factor();;) {
            if (lexer_.take_if("*")) {
                value *= factor();
            } else if (lexer_.take_if("/")) {
                const Rational divisor = factor();
                if (divisor == 0) throw InputError("the formula divides by zero at n = {}", n_);
                value /= divisor;
            } else {
                return value;
            }
        }
    }

    Rational factor() {
        if (lexer_.peek().kind == Lexer::Kind::number) return parse_rational(lexer_.take().text);
        if (lexer_.take_if("n")) return n_;
        if (lexer_.take_if("log")) {
            const Integer whole = ceiling_of(bracketed());
            return whole <= 2 ? 1 : bit_length(whole - 1);
        }
        if (lexer_.take_if("sqrt")) {
            const Integer whole = ceiling_of(bracketed());
            if (whole < 0) throw InputError("the formula has a negative sqrt at n = {}", n_);
            return whole == 0 ? Integer(0) : Integer(sqrt(Integer(whole - 1)) + 1);
        }
        if (lexer_.peek().text != "(") lexer_.fail_expected("a number, n, log, sqrt or '('");
        return bracketed();
    }

    Rational bracketed() {
        lexer_.expect("(");
        Rational value = sum();
        lexer_.expect(")");
        return value;
    }

    Lexer lexer_;
    std::uint64_t n_;
};

}  // namespace

Integer space_bound(std::string_view formula, std::uint64_t n) {
    if (formula.size() > longest_formula)
        throw LimitError("a formula may have at most {} characters", longest_formula);
    return ceiling_of(FormulaReader(formula, n).read());
}

}  // namespace satlin
