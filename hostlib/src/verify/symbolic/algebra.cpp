#include "verify/symbolic/algebra.hpp"

#include <algorithm>
#include <numeric>

namespace satlin::symbolic {
namespace {

/// As a modulus, it changes nothing.
constexpr Bits any_width = Bits{1} << 40;
constexpr std::size_t max_address_bits = 20;

bool has_unknown(const Word& word) {
    return std::ranges::find(word, unknown) != word.end();
}

bool is_multiple(const Integer& value, Bits exponent) {
    return exponent <= 0 || mpz_divisible_2exp_p(value.get_mpz_t(), exponent) != 0;
}

void add_signed_word(std::map<Bit, Integer>& total, const Word& word, Integer factor) {
    std::size_t sign = word.size() - 1;
    while (sign > 0 && word[sign - 1] == word.back()) --sign;
    for (std::size_t k = 0; k < sign; ++k, factor <<= 1) {
        if (word[k] != low) total[word[k]] += factor;
    }
    if (word.back() != low) total[word.back()] -= factor;
}

Word joined(Word lower, const Word& upper) {
    lower.insert(lower.end(), upper.begin(), upper.end());
    return lower;
}

}  // namespace

Word Algebra::variables(Bits count) {
    Word word(count);
    for (Bits k = count; k-- > 0;) word[k] = variable();
    return word;
}

Bit Algebra::choose(Bit condition, Bit then, Bit otherwise) {
    if (then == otherwise) return then;
    if (condition <= high) return condition == high ? then : otherwise;
    if (then == high && otherwise == low) return condition;
    condition = diagram(condition);
    if (condition <= high) return condition == high ? then : otherwise;
    if (condition == unknown || then == unknown || otherwise == unknown) return unknown;
    then = diagram(then);
    return decisions_.choose(condition, then, diagram(otherwise));
}

Word Algebra::choose(Bit condition, const Word& then, Word otherwise) {
    for (std::size_t k = 0; k < otherwise.size(); ++k)
        otherwise[k] = choose(condition, then[k], otherwise[k]);
    return otherwise;
}

Bit Algebra::differ(Bit left, Bit right) {
    if (left == unknown || right == unknown) return unknown;
    return left == right ? low : left == low ? right : choose(left, invert(right), right);
}

Bit Algebra::any(const Word& word) {
    Bit result = std::ranges::find(word, high) != word.end() ? high : low;
    for (const Bit bit : word) result = either(result, bit);
    return result;
}

Bit Algebra::less(const Word& left, const Word& right) {
    Bit result = low;
    for (std::size_t k = 0; k < left.size(); ++k)
        result = choose(differ(left[k], right[k]), right[k], result);
    return result;
}

Bit Algebra::equal(const Word& left, const Word& right) {
    Bit differs = low;
    for (std::size_t k = 0; k < left.size() && differs != high; ++k)
        differs = either(differ(left[k], right[k]), differs);
    return invert(differs);
}

Word Algebra::look_up(const Word& address, Bits width,
                      const std::function<Word(std::uint64_t)>& row) {
    if (has_unknown(address) || address.size() > max_address_bits) return Word(width, unknown);
    // Each address that can occur, and when.
    std::vector<std::pair<std::uint64_t, Bit>> cases{{0, high}}, split;
    for (std::size_t k = address.size(); k-- > 0; std::swap(cases, split)) {
        split.clear();
        for (const auto& [upper, when] : cases) {
            for (const Bit level : {low, high}) {
                const Bit now = diagram(both(when, differ(address[k], high - level)));
                if (now != low) split.emplace_back(2 * upper + level, now);
            }
        }
    }
    Word result(width);
    for (const auto& [index, when] : cases) {
        const Word word = row(index);
        for (Bits k = 0; k < width; ++k) result[k] = either(result[k], both(when, word[k]));
    }
    return result;
}

bool Algebra::agree(const Word& left, const Word& right, Bit care) {
    return std::ranges::equal(left, right, [&](Bit one, Bit other) {
        return diagram(both(care, differ(one, other))) == low;
    });
}

Bit Algebra::constant_where(Bit care, Bit bit) {
    if (bit <= unknown) return bit;
    if (bit >= first_owned) return unknown;
    const Bit within = diagram(both(care, bit));
    return within == low ? low : within == diagram(care) ? high : unknown;
}

Word Algebra::ripple(const Word& left, const Word& right, bool subtracts) {
    Word sum;
    Bit carry = subtracts ? high : low;
    for (std::size_t k = 0; k < left.size(); ++k) {
        const Bit odd = differ(left[k], subtracts ? invert(right[k]) : right[k]);
        sum.push_back(differ(odd, carry));
        carry = choose(odd, carry, left[k]);
    }
    return sum;
}

Word Algebra::Number::word() const {
    Word bits(width);
    std::iota(bits.begin(), bits.end(), first);
    return is_signed ? bits : with_zero_sign(bits);
}

Word Algebra::add_number(Number number, const Bounds& bounds, std::optional<Bits> most_bits) {
    number.first = first_owned + owners_.size();
    number.width = std::min(bounds.width(), most_bits.value_or(any_width));
    number.is_exact = number.width == bounds.width();
    number.is_signed = bounds.least < 0;
    owners_.resize(owners_.size() + number.width, numbers_.size());
    return numbers_.emplace_back(std::move(number)).word();
}

Word Algebra::calculate(Operator operation, const Word& left, const Word& right) {
    const Bits width = std::ssize(left);
    const bool multiplies = operation == Operator::multiply;
    const auto is_zero = [](const Word& word) {
        return std::ranges::count(word, low) == std::ssize(word);
    };
    if (is_zero(right)) return multiplies ? right : left;
    if (is_zero(left) && operation != Operator::subtract) return multiplies ? left : right;
    if (has_unknown(left) || has_unknown(right)) return Word(width, unknown);
    const Bounds one = Bounds::of(left), other = Bounds::of(right);
    const Bounds bounds = multiplies                   ? one * other
                          : operation == Operator::add ? one + other
                                                       : one + Bounds{-other.most, -other.least};
    if (bounds.least == bounds.most) return word_of(bounds.least, width);
    if (multiplies && forgets_products) return Word(width, unknown);
    Word& result = calculated_[{operation, left, right}];
    if (result.empty())
        result = slice(add_number({operation, left, right}, bounds, width), 0, width);
    return result;
}

Bit Algebra::diagram(Bit bit) {
    while (bit >= first_owned) {
        Number& number = owner(bit);
        bit = normal_bits(number)[bit - number.first];
    }
    return bit;
}

const Word& Algebra::normal_bits(Number& number) {
    if (!number.normal.empty()) return number.normal;
    if (number.operation == Operator::none) {
        number.normal = variables(number.width);
        for (Bits k = 0; k < number.width; ++k) meanings_[number.normal[k]] = number.first + k;
        return number.normal;
    }
    const Bits width = std::ssize(number.left);
    Linear pending;
    Polynomial polynomial;
    expand(number, 1, width, pending, polynomial);
    polynomial = rewrite(std::move(pending), width, std::move(polynomial));
    const Word fallen = remove_low_bits(polynomial);

    const Word* shortest = nullptr;
    for (const auto& [known, word] : alike(polynomial)) {
        if ((shortest == nullptr || word.size() < shortest->size()) &&
            are_congruent(*known, polynomial, width - std::ssize(fallen))) {
            shortest = &word;
        }
    }
    Word word;
    if (shortest != nullptr) {
        word = joined(fallen, *shortest);
    } else if (number.operation != Operator::multiply &&
               (is_constant(number.left) || is_constant(number.right))) {
        // Counters and offsets into tables are cheap as logic, which forgets nothing.
        word = ripple(number.left, number.right, number.operation == Operator::subtract);
    } else {
        const Bounds bounds = Bounds::of(polynomial);
        word = joined(fallen, define(std::move(polynomial), bounds));
    }
    return number.normal = slice(word, 0, number.width);
}

void Algebra::expand(const Number& number, const Integer& factor, Bits width, Linear& pending,
                     Polynomial& result) {
    const auto add_polynomial = [&](const Polynomial& polynomial) {
        for (const auto& [bits, coefficient] : polynomial)
            add_term(result, bits, factor * coefficient);
    };
    const auto rewritten = [&](const Word& word) {
        Linear bits;
        add_signed_word(bits, word, 1);
        return rewrite(std::move(bits), width);
    };
    if (number.operation == Operator::none) {
        add_polynomial(number.polynomial);
    } else if (number.operation != Operator::multiply) {
        add_signed_word(pending, number.left, factor);
        add_signed_word(pending, number.right,
                        number.operation == Operator::add ? factor : -factor);
    } else if (is_constant(number.right)) {
        add_signed_word(pending, number.left, factor * Bounds::of(number.right).least);
    } else {
        add_polynomial(product_of(rewritten(number.left), rewritten(number.right)));
    }
}

// A number's lowest bit is its value less its other bits. Where a whole number is used those
// cancel, even if it was cut into pieces, and only the value remains.
Polynomial Algebra::rewrite(Linear pending, Bits width, Polynomial result) {
    while (!pending.empty()) {
        const Bit last = pending.rbegin()->first;
        if (last < first_owned) {
            const Integer weight = pending.extract(last).mapped();
            if (const auto meaning = meanings_.find(last); meaning != meanings_.end()) {
                pending[meaning->second] += weight;
            } else {
                add_term(result, last == high ? Word{} : Word{last}, weight);
            }
            continue;
        }
        Number& number = owner(last);
        std::vector<Integer> weights(number.width);
        for (auto bit = pending.lower_bound(number.first); bit != pending.end();
             bit = pending.erase(bit)) {
            weights[bit->first - number.first] = std::move(bit->second);
        }
        const auto is_sign = [&](Bits k) { return number.is_signed && k == number.width - 1; };
        if (weights[0] != 0 && (number.is_exact || is_multiple(weights[0], width - number.width))) {
            const Integer factor = is_sign(0) ? -weights[0] : weights[0];
            for (Bits k = 0; k < number.width; ++k)
                weights[k] -= (is_sign(k) ? -factor : factor) << k;
            expand(number, factor, width, pending, result);
        }
        for (Bits k = 0; k < number.width; ++k) {
            if (is_multiple(weights[k], width)) continue;
            if (number.operation == Operator::none) {
                add_term(result, {static_cast<Bit>(number.first + k)}, weights[k]);
            } else if (const Bit bit = normal_bits(number)[k]; bit != low) {
                pending[bit] += weights[k];
            }
        }
    }
    if (width != any_width) reduce(result, width);
    return result;
}

std::vector<std::pair<const Polynomial*, Word>>& Algebra::alike(const Polynomial& polynomial) {
    std::uint64_t hash = 0;
    for (const auto& [bits, coefficient] : polynomial) {
        if (is_multiple(coefficient, 1)) continue;
        for (const Bit bit : bits) hash = (hash + bit) * 0x9e3779b97f4a7c15U;
    }
    return polynomials_[hash];
}

Word Algebra::define(Polynomial polynomial, const Bounds& bounds) {
    const std::optional<Word> wiring = as_wiring(polynomial);
    const Word own = add_number({.polynomial = std::move(polynomial)}, wiring ? Bounds{} : bounds);
    const Polynomial& kept = numbers_.back().polynomial;
    return alike(kept).emplace_back(&kept, wiring.value_or(own)).second;
}

Exact Algebra::value(const Word& word) {
    Linear bits;
    add_signed_word(bits, word, 1);
    return {rewrite(std::move(bits), any_width), Bounds::of(word)};
}

Word Algebra::promise(Exact value) {
    const Word fallen = remove_low_bits(value.polynomial);
    for (const auto& [known, word] : alike(value.polynomial)) {
        if (*known == value.polynomial) return joined(fallen, word);
    }
    const Bounds bounds = Bounds::of(value.polynomial) & Bounds{value.bounds.least >> fallen.size(),
                                                                value.bounds.most >> fallen.size()};
    return joined(fallen, define(std::move(value.polynomial), bounds));
}

}  // namespace satlin::symbolic
