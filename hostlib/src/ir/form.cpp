#include "satlin/net/net.hpp"

#include <algorithm>

namespace satlin {

Form& Form::operator+=(const Form& other) {
    if (this == &other) return *this *= 2;
    bias += other.bias;
    terms.insert(terms.end(), other.terms.begin(), other.terms.end());
    return *this;
}

Form& Form::operator-=(const Form& other) {
    return *this += -other;
}

Form& Form::operator*=(const Rational& factor) {
    bias *= factor;
    for (Term& term : terms) term.weight *= factor;
    return *this;
}

void Form::normalise() {
    const auto by_source = [](const Term& a, const Term& b) { return a.source < b.source; };
    if (!std::is_sorted(terms.begin(), terms.end(), by_source)) {
        std::sort(terms.begin(), terms.end(), by_source);
    }
    for (std::size_t i = 1; i < terms.size(); ++i) {
        if (terms[i].source != terms[i - 1].source) continue;
        terms[i].weight += terms[i - 1].weight;
        terms[i - 1].weight = 0;
    }
    std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
}

Form operator+(Form left, const Form& right) {
    left += right;
    return left;
}

Form operator-(Form left, const Form& right) {
    left -= right;
    return left;
}

Form operator-(Form form) {
    form *= -1;
    return form;
}

Form operator*(const Rational& factor, Form form) {
    form *= factor;
    return form;
}

Form operator/(Form form, const Rational& divisor) {
    form *= 1 / divisor;
    return form;
}

}  // namespace satlin
