#include "verify/symbolic/polynomial.hpp"

#include <algorithm>
#include <iterator>

#include "verify/datapath/read_back.hpp"

namespace satlin::symbolic {

void add_term(Polynomial& total, const Word& bits, const Integer& coefficient) {
    const auto term = total.try_emplace(bits).first;
    term->second += coefficient;
    if (term->second == 0) total.erase(term);
}

Polynomial product_of(const Polynomial& left, const Polynomial& right) {
    constexpr std::size_t max_terms = 1 << 19;
    if (left.size() * right.size() > max_terms) throw checking::Gap("a product has too many terms");
    Polynomial product;
    Word bits;
    for (const auto& [these, factor] : left) {
        for (const auto& [those, other] : right) {
            bits.clear();
            std::ranges::set_union(these, those, std::back_inserter(bits));
            add_term(product, bits, factor * other);
        }
    }
    return product;
}

void reduce(Polynomial& polynomial, Bits width) {
    for (auto& [bits, coefficient] : polynomial) {
        mpz_ptr value = coefficient.get_mpz_t();
        (mpz_tstbit(value, width - 1) != 0 ? mpz_cdiv_r_2exp : mpz_fdiv_r_2exp)(value, value,
                                                                                width);
    }
    std::erase_if(polynomial, [](const auto& term) { return term.second == 0; });
}

bool are_congruent(const Polynomial& left, const Polynomial& right, Bits width) {
    const Integer zero;
    const auto agrees_with = [&](const Polynomial& other) {
        return [&](const auto& term) {
            const auto twin = other.find(term.first);
            const Integer& theirs = twin == other.end() ? zero : twin->second;
            return mpz_congruent_2exp_p(term.second.get_mpz_t(), theirs.get_mpz_t(), width) != 0;
        };
    };
    return std::ranges::all_of(left, agrees_with(right)) &&
           std::ranges::all_of(right, agrees_with(left));
}

Word remove_low_bits(Polynomial& polynomial) {
    Integer any;
    for (const auto& [bits, coefficient] : polynomial) {
        if (!bits.empty()) any |= coefficient;
    }
    const Bits count = any == 0 ? 0 : lowest_bit(any);
    Word fallen = word_of(polynomial[{}], count);
    for (auto& [bits, coefficient] : polynomial) coefficient >>= count;
    add_term(polynomial, {}, 0);
    return fallen;
}

std::optional<Word> as_wiring(const Polynomial& polynomial) {
    Integer taken;
    Bits width = 1;
    for (const auto& [bits, coefficient] : polynomial) {
        if (bits.size() > 1 || (taken & coefficient) != 0) return {};
        taken |= coefficient;
        width = std::max(width, bit_length(coefficient) + 1);
    }
    Word word(width);
    for (const auto& [bits, coefficient] : polynomial) {
        for (Bits k = 0; k < width; ++k) {
            if (mpz_tstbit(coefficient.get_mpz_t(), k) != 0)
                word[k] = bits.empty() ? high : bits[0];
        }
    }
    while (word.size() > 1 && word.back() == word[word.size() - 2]) word.pop_back();
    return word;
}

Bounds Bounds::of(const Word& word) {
    std::size_t sign = word.size() - 1;
    while (sign > 0 && word[sign - 1] == word.back()) --sign;
    Bounds bounds;
    for (std::size_t k = 0; k < sign; ++k) {
        if (word[k] == high) mpz_setbit(bounds.least.get_mpz_t(), k);
        if (word[k] != low) mpz_setbit(bounds.most.get_mpz_t(), k);
    }
    if (word.back() != low) bounds.least -= Integer(1) << sign;
    if (word.back() == high) bounds.most -= Integer(1) << sign;
    return bounds;
}

Bounds Bounds::of(const Polynomial& polynomial) {
    Bounds bounds;
    for (const auto& [bits, coefficient] : polynomial) {
        if (bits.empty() || coefficient < 0) bounds.least += coefficient;
        if (bits.empty() || coefficient > 0) bounds.most += coefficient;
    }
    return bounds;
}

Bits Bounds::width() const {
    const Bits above = most > 0 ? bit_length(most) : 0;
    return least < 0 ? 1 + std::max(above, bit_length(least + 1)) : above;
}

Bounds Bounds::operator*(const Bounds& other) const {
    const std::array<Integer, 4> ends{least * other.least, least * other.most, most * other.least,
                                      most * other.most};
    return {*std::ranges::min_element(ends), *std::ranges::max_element(ends)};
}

Bounds Bounds::operator&(const Bounds& other) const {
    return {std::max(least, other.least), std::min(most, other.most)};
}

Exact Exact::of(const Integer& constant) {
    Exact exact{{}, {constant, constant}};
    add_term(exact.polynomial, {}, constant);
    return exact;
}

Exact& Exact::operator+=(const Exact& other) {
    for (const auto& [bits, coefficient] : other.polynomial)
        add_term(polynomial, bits, coefficient);
    bounds = bounds + other.bounds;
    return *this;
}

Exact Exact::operator*(const Exact& other) const {
    return {product_of(polynomial, other.polynomial), bounds * other.bounds};
}

}  // namespace satlin::symbolic
