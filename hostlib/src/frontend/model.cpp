#include "satlin/model/model.hpp"

#include <algorithm>

#include "satlin/support/error.hpp"

namespace satlin {

Rational Unit::clamped(const Rational& sum) const {
    if (low && sum < *low) return *low;
    if (high && sum > *high) return *high;
    return sum;
}

Signal Model::add(Unit unit) {
    if (units.size() == max_model_units)
        throw LimitError("a model may have at most {} units", max_model_units);
    if (unit.name.empty()) unit.name = fmt::format("{}_{}", unit.layer, units.size());
    if (unit.kind != UnitKind::product) unit.form.normalise();
    units.push_back(std::move(unit));
    return current(units.size() - 1);
}

Form Model::product(Form left, Form right, const std::string& layer) {
    left.normalise();
    right.normalise();
    if (left.terms.empty()) return left.bias * std::move(right);
    if (right.terms.empty()) return right.bias * std::move(left);
    const auto is_product = [&](const Term& term) {
        return term.source == current(term.source.index) &&
               units[term.source.index].kind == UnitKind::product;
    };
    // Multiplying out a gate times a difference saves rounding the difference.
    for (Form* factor : {&left, &right}) {
        if (factor->terms.size() > 2 || std::ranges::any_of(factor->terms, is_product))
            *factor = add({.form = std::move(*factor), .layer = layer});
    }
    Form result = left.bias * right + right.bias * left - Form(left.bias * right.bias);
    for (const Term& first : left.terms) {
        for (const Term& second : right.terms) {
            Unit unit{.name = fmt::format("{}_product_{}", layer, units.size()),
                      .form = first.source,
                      .kind = UnitKind::product,
                      .layer = layer};
            unit.form.terms.push_back({second.source, 1});
            result.terms.push_back({add(std::move(unit)), first.weight * second.weight});
        }
    }
    result.normalise();
    return result;
}

}  // namespace satlin
