#include "analysis/error/balls.hpp"

#include <cmath>

#include "analysis/error/ellipsoid.hpp"

namespace satlin::error_bounds {

void Unknowns::add_group(Index count, double radius) {
    if (count > 0)
        groups_.push_back({size(), count, std::fmin(radius, std::sqrt(count + 0x1p-20))});
}

double Unknowns::bound(const Eigen::Ref<const Vector>& form) const {
    double total = 0;
    for (const Group& group : groups_) {
        const auto part = form.segment(group.first, group.size);
        // The margin covers squares that underflow.
        total += std::min(part.lpNorm<1>(), group.radius * (part.norm() + 0x1p-480));
    }
    return total * (1 + roundoff(form.size()));
}

// For any prices p > 0, Cauchy and Schwarz give |sum of A x|^2 <= (sum of p) * |sum of A A' / p|,
// where each x is in the unit ball.
double Unknowns::norm_bound(Matrix forms) const {
    if (groups_.empty()) return 0;
    double prices = 0;
    for (const Group& group : groups_) {
        auto part = forms.middleRows(group.first, group.size);
        const double price = group.radius * part.norm() + 0x1p-100;
        part *= group.radius / std::sqrt(price);
        prices += price;
    }
    Matrix gram = Matrix::Zero(forms.cols(), forms.cols());
    gram.selfadjointView<Eigen::Lower>().rankUpdate(forms.transpose());
    gram.diagonal().array() += gram.trace() * roundoff(forms.rows()) + 0x1p-100;
    const Matrix identity = Matrix::Identity(gram.rows(), gram.rows());
    return std::sqrt(prices * least_cover(identity, gram.selfadjointView<Eigen::Lower>())) *
           (1 + 1e-9);
}

}  // namespace satlin::error_bounds
