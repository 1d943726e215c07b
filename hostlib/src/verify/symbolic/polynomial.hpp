#pragma once

#include <map>
#include <optional>

#include "verify/symbolic/decisions.hpp"

namespace satlin::symbolic {

/// The coefficient of each product of distinct bits, which are in order. None is zero.
using Polynomial = std::map<Word, Integer>;

void add_term(Polynomial& total, const Word& bits, const Integer& coefficient);
/// Throws Gap if it has too many terms.
Polynomial product_of(const Polynomial& left, const Polynomial& right);
/// Gives each coefficient its least magnitude modulo 2^width.
void reduce(Polynomial& polynomial, Bits width);
bool are_congruent(const Polynomial& left, const Polynomial& right, Bits width);
/// Divides by the power of two that all but the constant term share, and returns the bits that
/// fall off.
Word remove_low_bits(Polynomial& polynomial);
/// The polynomial's signed word, if its terms can be added without any carry.
std::optional<Word> as_wiring(const Polynomial& polynomial);

/// A closed interval of integers.
struct Bounds {
    Integer least;
    Integer most;

    /// The word is signed.
    static Bounds of(const Word& word);
    static Bounds of(const Polynomial& polynomial);

    /// The fewest bits that hold it, with no sign unless it may be negative.
    Bits width() const;
    Bounds operator+(const Bounds& other) const { return {least + other.least, most + other.most}; }
    Bounds operator*(const Bounds& other) const;
    /// The part that is in both.
    Bounds operator&(const Bounds& other) const;
};

/// An integer, as a function of bits.
struct Exact {
    Polynomial polynomial;
    Bounds bounds;

    static Exact of(const Integer& constant);
    Exact& operator+=(const Exact& other);
    Exact operator*(const Exact& other) const;
};

}  // namespace satlin::symbolic
