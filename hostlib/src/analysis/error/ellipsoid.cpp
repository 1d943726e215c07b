#include "analysis/error/ellipsoid.hpp"

#include <algorithm>
#include <cmath>

namespace satlin::error_bounds {
namespace {

/// Raising a diagonal by this fraction covers rounding errors of up to roundoff(2n) sqrt(ii * jj)
/// in each entry ij, which is what products and Cholesky factors of order n make.
double padding(Index size) {
    return static_cast<double>(4 * size) * roundoff(2 * size);
}

/// outer * inner * outer', exactly symmetric.
Matrix congruence(const Matrix& outer, const Matrix& inner) {
    const Matrix result = product(product(outer, inner), outer.transpose());
    return (result + result.transpose()) / 2;
}

bool factorises(Eigen::LLT<Matrix>& factor, const Matrix& matrix) {
    return factor.compute(matrix).info() == Eigen::Success && factor.matrixLLT().allFinite();
}

/// A first guess at the multipliers, from the largest eigenvalue of the correlations.
Vector first_multipliers(const Matrix& shape) {
    const Vector scale = shape.diagonal().cwiseSqrt().cwiseInverse();
    Vector direction = Vector::LinSpaced(shape.rows(), 1, 2).array().sin();
    for (int i = 0; i < 16; ++i) {
        const Vector scaled = scale.cwiseProduct(direction.normalized());
        direction = scale.cwiseProduct(shape.lazyProduct(scaled));
    }
    return Vector::Constant(shape.rows(), std::max(2.0, 1.5 * direction.norm()));
}

Numbers as_numbers(const Vector& vector) {
    return {vector.begin(), vector.end()};
}

}  // namespace

double work_per_tick(const ErrorSystem& system) {
    return 12 * std::pow(static_cast<double>(system.size() + 8), 3);
}

Matrix product(const Matrix& left, const Matrix& right) {
    return left * right;
}

Vector as_vector(const Numbers& numbers) {
    return Eigen::Map<const Vector>(numbers.data(), std::ssize(numbers));
}

double least_cover(const Matrix& outer, const Matrix& inner) {
    Eigen::LLT<Matrix> factor;
    const auto covers = [&](double x) {
        Matrix gap = x * outer - inner;
        gap.diagonal() -= padding(outer.rows()) * (x * outer.diagonal() + inner.diagonal());
        return factorises(factor, gap);
    };
    double low = inner.diagonal().cwiseQuotient(outer.diagonal()).maxCoeff();
    double high = 2 * low;
    for (; !covers(high); high *= 16) {
        if (!(high > 0 && high < infinity)) return infinity;
    }
    while (high > low * (1 + std::clamp(std::abs(1 - high) / 64, 1e-9, 1e-3))) {
        const double middle = low * std::sqrt(high / low);
        (covers(middle) ? high : low) = middle;
    }
    return high;
}

Vector prices_of(const Vector& widths, const Vector& noise) {
    return (noise.array() > 0).select(widths.cwiseInverse(), 0);
}

Vector cheapest_widths(const Vector& noise, const Matrix& cost) {
    return noise.cwiseQuotient(cost.diagonal().cwiseSqrt()).array() + least_width;
}

void add_idle_cost(Matrix& cost, const Vector& diagonal, double share) {
    cost.diagonal() += share / static_cast<double>(cost.rows()) * diagonal.cwiseInverse();
}

Passage::Passage(const Centred& system, const Matrix& shape, Vector& multipliers)
    : system_(system) {
    const std::vector<Index>& clamped = system.clamped;
    const Matrix block = shape(clamped, clamped);
    if (multipliers.size() == 0) multipliers = first_multipliers(block);
    Vector diagonal;
    const auto clears = [&](double fraction) {
        diagonal = fraction * multipliers.cwiseProduct(block.diagonal());
        return factorises(factor_, Matrix(diagonal.asDiagonal()) - block);
    };
    for (double raise = 1.01; !clears(0.99) || !clears(1); raise *= raise) {
        if (raise > 1e9) return;
        multipliers *= raise;
    }
    solved_ = shape(clamped, Eigen::all);
    factor_.matrixL().solveInPlace(solved_);
    Matrix passed = shape + product(solved_.transpose(), solved_);
    passed.diagonal()(clamped) += diagonal;
    const double pad = padding(shape.rows());
    passed.diagonal() *= 1 + 2 * pad;
    const Vector reach = system.middle.cwiseAbs().lazyProduct(passed.diagonal().cwiseSqrt().eval());
    next_ = congruence(system.middle, passed);
    next_.diagonal().array() += pad * reach.array().square() + least_width;
}

Matrix Passage::pull_back(const Matrix& cost, Vector& multipliers, double stride) const {
    const std::vector<Index>& clamped = system_.clamped;
    const Matrix inner = congruence(system_.middle.transpose(), cost);
    Matrix response = solved_;
    factor_.matrixU().solveInPlace(response);
    const Vector saved = product(response, inner).cwiseProduct(response).rowwise().sum();
    for (Index i = 0; i < saved.size(); ++i) {
        const double ratio = saved[i] / inner(clamped[i], clamped[i]);
        if (ratio > 0) multipliers[i] *= std::pow(std::clamp(ratio, 1. / 16, 16.), stride);
    }
    Matrix outer = Matrix::Identity(cost.rows(), cost.rows());
    outer(clamped, Eigen::all) += response;
    return congruence(outer, inner);
}

double EllipsoidBound::radius(const Numbers& noise) const {
    const Vector terms = prices.cwiseSqrt().cwiseProduct(as_vector(noise));
    const double largest = terms.maxCoeff() + underflow;
    return largest * ((terms / largest).norm() + 0x1p-100) * (1 + 1e-9);
}

Numbers EllipsoidBound::errors(const Numbers& noise) const {
    return as_numbers(reach * radius(noise));
}

Attention::Attention(const Numbers& tolerances)
    : tolerances_(as_vector(tolerances)), weights_(Vector::Ones(tolerances_.size())) {}

Vector Attention::ratios(const Vector& squares) const {
    return squares.cwiseMax(0).cwiseSqrt().cwiseQuotient(tolerances_);
}

Vector Attention::shares(const Vector& squares, double stride) {
    Vector excess = ratios(squares);
    excess /= excess.maxCoeff();
    weights_.array() *= excess.array().pow(stride);
    weights_ = (weights_ / weights_.maxCoeff()).cwiseMax(1e-3);
    const Vector shares = weights_.cwiseProduct(excess.cwiseAbs2());
    return shares / shares.sum();
}

Tuner::Tuner(const ErrorSystem& system) : system_(system), attention_(system.tolerances) {}

void Tuner::offer(const EllipsoidBound& bound) {
    const double excess = system_.excess(bound.errors(system_.noise));
    if (!(excess < best_excess_)) return;
    best_excess_ = excess;
    best_ = bound;
}

Matrix Tuner::cost(const Matrix& shape) {
    return attention_.shares(shape.diagonal(), 1).cwiseQuotient(shape.diagonal()).asDiagonal();
}

std::optional<Gain> Tuner::gain(std::string method) const {
    if (std::isinf(best_excess_)) return std::nullopt;
    const Vector slopes =
        best_.prices.cwiseProduct(as_vector(system_.noise)) / best_.radius(system_.noise);
    return Gain{std::move(method),
                [best = best_](const Numbers& noise) { return best.errors(noise); },
                [reach = best_.reach, slopes](const Numbers& weights) {
                    return as_numbers(slopes * reach.dot(as_vector(weights)));
                }};
}

}  // namespace satlin::error_bounds
