#include "analysis/error/balls.hpp"

#include <cmath>

#include "analysis/error/ellipsoid.hpp"

namespace satlin::error_bounds {
namespace {

/// Keeps weights and prices that are next to nothing from being divided by.
constexpr double least_weight = 0x1p-16;
constexpr double least_price = 0x1p-100;
/// Covers the rounding of a few sums.
constexpr double norm_padding = 1 + 1e-9;

}  // namespace

void Envelope::add(double weight, const Envelope& other) {
    noise += weight * other.noise;
    size = (size + weight * other.size) * (1 + roundoff(0));
    spread = (spread + weight * other.spread) * (1 + roundoff(0));
    for (const Part& part : other.parts) {
        if (weight * part.weight * part.bound > 0)
            parts.push_back({weight * part.weight, part.form, part.bound});
    }
}

Envelope through_gate(Envelope gated, const Envelope& gate, const Span& box, double steepest) {
    constexpr int pieces = 64;
    // It covers the rounding of the box's centre and of the derivatives.
    constexpr double spare = 1e-3;
    double size = 0;
    double spread = 0;
    for (int piece = 0; piece < pieces; ++piece) {
        const double low = std::lerp(box.low, box.high, 1.0 * piece / pieces);
        const double high = std::lerp(box.low, box.high, (piece + 1.0) / pieces);
        const double u =
            std::max(piece + 1 - pieces / 2, pieces / 2 - piece) * 2.0 / pieces + spare;
        const double nearest = std::clamp(0.5, low, high);
        const double v = std::min(1.0, nearest * (1 - nearest) / steepest + spare);
        size = std::max(size, u * gated.size + std::lerp(gate.noise, gate.size, v));
        spread = std::max(spread, u * u * gated.spread + std::lerp(gate.noise, gate.spread, v * v));
    }
    gated.add(1, gate);
    gated.size = std::min(gated.size, size * norm_padding);
    gated.spread = std::min(gated.spread, spread * norm_padding);
    return gated;
}

void Unknowns::add_group(const std::vector<Envelope>& values) {
    if (values.empty()) return;
    Vector sizes(values.size());
    Index count = 0;
    for (Index i = 0; i < sizes.size(); ++i) {
        sizes[i] = values[i].size;
        count += std::ssize(values[i].parts);
    }
    const Vector weights = (sizes / sizes.maxCoeff()).cwiseMax(least_weight);
    Matrix forms = Matrix::Zero(size(), count);
    double squares = 0;
    for (Index i = 0; i < sizes.size(); ++i) {
        const double share = weights[i] * std::sqrt(values[i].spread / sizes[i]);
        squares += share * share * (values[i].noise / sizes[i]);
        for (const auto& [weight, form, bound] : values[i].parts) {
            forms.col(--count).head(form.size()) =
                share * std::sqrt(weight / sizes[i]) / std::sqrt(bound) * form;
        }
    }
    if (forms.size() > 0) squares += squares_bound(std::move(forms));
    groups_.push_back(
        {size(), weights, std::fmin(std::sqrt(squares), weights.norm()) * norm_padding});
}

double Unknowns::bound(const Eigen::Ref<const Vector>& form) const {
    double total = 0;
    for (const auto& [first, weights, radius] : groups_) {
        const auto part = form.segment(first, weights.size());
        // The margin covers squares that underflow.
        total +=
            std::min(part.lpNorm<1>(), radius * (part.cwiseQuotient(weights).norm() + 0x1p-480));
    }
    return total * (1 + roundoff(form.size()));
}

// For any prices p > 0, the Cauchy-Schwarz inequality gives
// |sum of A x|^2 <= (sum of p) * |sum of A A' / p|, where each group's x is in the unit ball. A
// group's best price is its norm in the leading singular directions, which a first round with each
// group's Frobenius norm as its price finds.
double Unknowns::squares_bound(Matrix forms) const {
    for (const auto& [first, weights, radius] : groups_) {
        auto part = forms.middleRows(first, weights.size());
        // The unknowns that these forms use may lie in a smaller ball than the whole group.
        const Vector used = (part.array() != 0).rowwise().any().select(weights, 0);
        part =
            (std::min(radius, used.norm() * norm_padding) * weights.cwiseInverse()).asDiagonal() *
            part;
    }
    double prices = 0;
    const auto priced_gram = [&](const Matrix& effects) {
        Matrix priced = forms;
        prices = 0;
        for (const auto& [first, weights, radius] : groups_) {
            const double price = effects.middleRows(first, weights.size()).norm() +
                                 least_weight * forms.middleRows(first, weights.size()).norm() +
                                 least_price;
            priced.middleRows(first, weights.size()) /= std::sqrt(price);
            prices += price;
        }
        return product(priced.transpose(), priced);
    };
    Matrix gram = priced_gram(forms);
    gram = priced_gram(product(forms, gram / (gram.norm() + least_price)));
    gram.diagonal().array() += gram.trace() * roundoff(forms.rows()) + least_price;
    return prices * least_cover(Matrix::Identity(gram.rows(), gram.rows()), gram);
}

}  // namespace satlin::error_bounds
