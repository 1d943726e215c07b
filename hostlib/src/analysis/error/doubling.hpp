#pragma once

// Sums an impulse response that is too long to walk, such as that of a pole at 1 - 10^-9, in time
// that grows with the logarithm of its length.

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// The computed powers M, M^2, M^4, ... of a matrix, until they vanish or span the horizon.
class Doubling {
public:
    /// Each entry of `matrix` is that of M, rounded to a double.
    Doubling(const Matrix& matrix, Horizon ticks);

    /// Whether the powers vanish, so that M is stable and its sums hold for ever.
    bool settles() const { return settles_; }
    /// Whether summing term by term, at `work` multiplications each, would cost more than is
    /// `affordable`, and doubling can take over.
    bool saves(double work, double affordable) const;

    /// Bounds the sum over k of |M^k [sources, I]|, entry by entry. It is tightest for `sources`.
    /// Nothing if rounding hides whether M is stable.
    std::optional<Matrix> sums(const Matrix& sources) const;

    /// About the sum over k of M^k * source, with no bound on its error.
    Vector signed_sum(Vector source) const;

private:
    std::vector<Matrix> powers_;
    /// The first power that is left out, in magnitude. It is 0 if that is past the horizon.
    Matrix remainder_;
    bool settles_ = false;
    bool is_finite_ = false;
};

}  // namespace satlin::error_bounds
