#pragma once

// What the methods share that keep the errors in an ellipsoid. A shape M of size s holds the errors
// a if (c.a)^2 <= s * c'Mc for every c. Adding diag(r) to M, and the sum of noise^2 / r to s, takes
// in a tick's noise. `Passage` takes M through the clamps and the weights. Any multipliers and any
// r give a sound bound; costs and tuning only look for good ones.

#include <Eigen/Cholesky>

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// The multiplications that one method may spend.
inline constexpr double ellipsoid_work = 6e9;
/// Keeps every shape positive definite.
inline constexpr double least_width = 0x1p-600;

/// The multiplications in one Passage.
double work_per_tick(const ErrorSystem& system);

Matrix product(const Matrix& left, const Matrix& right);
Vector as_vector(const Numbers& numbers);

/// Nearly the least x that is proved to make x * outer - inner positive semidefinite.
double least_cover(const Matrix& outer, const Matrix& inner);

/// The price of each noise: 1 / r, or 0 where there is no noise. `widths` holds the r.
Vector prices_of(const Vector& widths, const Vector& noise);
/// The r that minimise the shape's cost times its size, up to a common factor.
Vector cheapest_widths(const Vector& noise, const Matrix& cost);
/// Gives every error a small cost, whether or not an output depends on it. That keeps the
/// multipliers away from where the S-procedure breaks down.
void add_idle_cost(Matrix& cost, const Vector& diagonal, double share);

/// One tick without noise. For a diagonal N above M on the clamped neurons U, the S-procedure shows
/// that M + M(:, U) (N - M(U, U))^-1 M(U, :) + N holds a + w whenever |w| <= |a|.
class Passage {
public:
    /// `multipliers` is N over M's diagonal. It is guessed if empty, and raised if too small.
    Passage(const Centred& system, const Matrix& shape, Vector& multipliers);

    bool failed() const { return next_.size() == 0 || !next_.allFinite(); }
    Matrix take_next() { return std::move(next_); }

    /// From the gradient of a cost in the next shape to that in this one. Moves the multipliers
    /// towards where the cost's gradient in them vanishes.
    Matrix pull_back(const Matrix& cost, Vector& multipliers, double stride) const;

private:
    const Centred& system_;
    Eigen::LLT<Matrix> factor_;
    Matrix solved_;
    Matrix next_;
};

/// |a_i| <= reach_i * sqrt(the sum of price_j * noise_j^2).
struct EllipsoidBound {
    Vector reach;
    Vector prices;

    double radius(const Numbers& noise) const;
    Numbers errors(const Numbers& noise) const;
};

/// Tuning wants the least worst ratio of an error to its tolerance, which has no gradient. So it
/// minimises a weighted sum of squares, and moves weight to the errors that are furthest out.
class Attention {
public:
    /// An infinite tolerance marks an error that does not matter.
    explicit Attention(const Numbers& tolerances);

    /// Each error over its tolerance, given bounds on the errors' squares.
    Vector ratios(const Vector& squares) const;
    /// Moves the weights, by more for a larger `stride`. Returns each error's share of a cost of 1.
    Vector shares(const Vector& squares, double stride);

private:
    Vector tolerances_;
    Vector weights_;
};

/// Keeps the best of the bounds that it is offered.
class Tuner {
public:
    explicit Tuner(const ErrorSystem& system);

    void offer(const EllipsoidBound& bound);
    double best_excess() const { return best_excess_; }
    std::optional<Gain> gain(std::string method) const;

    /// The gradient in `shape` of a cost that is now 1.
    Matrix cost(const Matrix& shape);

private:
    const ErrorSystem& system_;
    Attention attention_;
    EllipsoidBound best_;
    double best_excess_ = infinity;
};

}  // namespace satlin::error_bounds
