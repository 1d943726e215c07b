#pragma once

#include <deque>
#include <functional>
#include <tuple>
#include <unordered_map>

#include "verify/symbolic/polynomial.hpp"

namespace satlin::symbolic {

/// Logic and arithmetic on symbolic bits, in normal forms, so that two circuits which add and
/// multiply in different orders end with the same bits.
///
/// Logic is held as decision diagrams. A sum or a product is only noted, until logic needs one of
/// its bits. It is then rewritten as a polynomial, and each distinct polynomial's bits are new
/// variables. That forgets how the bits depend on the operands, so bits that are the same here are
/// equal, but equal bits need not be the same.
class Algebra {
public:
    /// Makes every product that is not constant unknown, for proofs that need no data.
    bool forgets_products = false;

    Bit variable() { return decisions_.variable(); }
    Word variables(Bits count);

    Bit choose(Bit condition, Bit then, Bit otherwise);
    Word choose(Bit condition, const Word& then, Word otherwise);
    Bit invert(Bit bit) { return choose(bit, low, high); }
    Bit both(Bit left, Bit right) { return choose(left, right, low); }
    Bit either(Bit left, Bit right) { return choose(left, high, right); }
    Bit differ(Bit left, Bit right);
    Bit any(const Word& word);
    /// The words are unsigned, and equally long.
    Bit less(const Word& left, const Word& right);
    Bit equal(const Word& left, const Word& right);
    /// Row `address` of a table.
    Word look_up(const Word& address, Bits width, const std::function<Word(std::uint64_t)>& row);

    /// Whether the words are equal wherever `care` holds.
    bool agree(const Word& left, const Word& right, Bit care = high);
    /// The constant that a bit is wherever `care` holds, or else `unknown`.
    Bit constant_where(Bit care, Bit bit);

    enum class Operator : std::uint8_t { add, subtract, multiply, none };
    /// The words are equally long, and the result wraps to that length.
    Word calculate(Operator operation, const Word& left, const Word& right);
    /// The sum as logic, by a chain of carries.
    Word ripple(const Word& left, const Word& right, bool subtracts = false);

    /// The value of a signed word.
    Exact value(const Word& word);
    /// The signed word of a value. Its bounds are trusted, here and in any later calculation with
    /// the same polynomial, so that a circuit may hold it in fewer bits than intervals would allow.
    Word promise(Exact value);

private:
    /// A calculation that was noted, or with no operation a polynomial in its normal form.
    struct Number {
        Operator operation = Operator::none;
        Word left, right;
        Polynomial polynomial;
        /// It owns `width` bits from `first` on. Unless it is exact, those are only its low bits.
        Bit first = 0;
        Bits width = 0;
        bool is_signed = false;
        bool is_exact = true;
        /// A calculation's bits in normal form, or a polynomial's variables. Made on first use.
        Word normal;

        Word word() const;
    };
    /// A sum of bits, any of which may yet be rewritten.
    using Linear = std::map<Bit, Integer>;

    /// Bits from this one on belong to Numbers, and those below it are decision diagrams.
    static constexpr Bit first_owned = Bit{1} << 31;

    Word add_number(Number number, const Bounds& bounds, std::optional<Bits> most_bits = {});
    Number& owner(Bit bit) { return numbers_[owners_[bit - first_owned]]; }
    Bit diagram(Bit bit);
    const Word& normal_bits(Number& number);
    void expand(const Number& number, const Integer& factor, Bits width, Linear& pending,
                Polynomial& result);
    /// Modulo 2^width.
    Polynomial rewrite(Linear pending, Bits width, Polynomial result = {});
    /// Each polynomial that may be congruent to this one, with its signed word.
    std::vector<std::pair<const Polynomial*, Word>>& alike(const Polynomial& polynomial);
    Word define(Polynomial polynomial, const Bounds& bounds);

    Decisions decisions_;
    std::deque<Number> numbers_;
    std::vector<std::uint32_t> owners_;
    /// The polynomial's bit that a variable stands for.
    std::unordered_map<Bit, Bit> meanings_;
    std::map<std::tuple<Operator, Word, Word>, Word> calculated_;
    std::unordered_map<std::uint64_t, std::vector<std::pair<const Polynomial*, Word>>> polynomials_;
};

}  // namespace satlin::symbolic
