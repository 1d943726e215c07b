#include "analysis/error/system.hpp"

#include <cmath>

namespace satlin::error_bounds {

Row::Row(const Net& net, const Form& form) : bias(away_from_zero(form.bias)) {
    entries.reserve(form.terms.size());
    for (const Term& term : form.terms) {
        entries.push_back({net.slot(term.source), away_from_zero(term.weight)});
    }
}

const Row& FlatRows::operator[](std::size_t neuron) const {
    rows_.resize(net_.neurons.size());
    std::optional<Row>& row = rows_[neuron];
    if (!row) return row.emplace(net_, without_lets(net_, net_.neurons[neuron].form));
    return *row;
}

double ErrorSystem::excess(const Numbers& errors) const {
    double worst = 0;
    for (std::size_t i = 0; i < size(); ++i) {
        if (std::isinf(tolerances[i])) continue;
        if (!std::isfinite(errors[i])) return infinity;
        worst = std::max(worst, errors[i] / tolerances[i] * (1 + roundoff(0)));
    }
    return worst;
}

}  // namespace satlin::error_bounds
