#pragma once

// For the methods that sum an impulse response. Computed powers H(k) of a matrix M are not exact,
// but whenever x(t) = M x(t - 1) + v(t),
//
//     x(t) = sum over k < K of [H(k) v(t - k) - E(k) x(t - k - 1)] + H(K) x(t - K)
//
// holds exactly, with the small residuals E(k) = H(k + 1) - H(k) M. So neither rounding nor the
// end of the sum is ever multiplied by powers of |M|, which may grow when those of M do not.

#include <Eigen/SparseCore>
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// The most multiplications that summing one impulse response may take.
inline constexpr double response_work = 3e9;
/// After `trial_work` multiplications, a sum is handed to `Doubling` if the rest of it would take
/// more than `brisk_work`.
inline constexpr double trial_work = 1e7;
inline constexpr double brisk_work = 1e8;
inline constexpr std::uint32_t most_powers = 1 << 20;
/// If powers this late have not begun to shrink, a sum over all time is given up.
inline constexpr std::uint32_t patience = 1 << 15;
inline constexpr double negligible = 0x1p-24;

using Sparse = Eigen::SparseMatrix<double>;

/// The cost, in multiplications, of a dense matrix with this many rows times `right`.
inline double product_work(Index rows, const Sparse& right) {
    return static_cast<double>((rows + 16) * (right.nonZeros() + 8 * right.cols()));
}

/// H(0) = I, H(1), ..., with |E(k)| <= roundoff(n) / 2 * |H(k)| |M| + underflow / 2.
class Powers {
public:
    Powers(const Matrix& matrix, Horizon ticks, double& work)
        : matrix_(matrix.sparseView()),
          power_(Matrix::Identity(matrix.rows(), matrix.rows())),
          magnitudes_(power_),
          ticks_(ticks),
          work_(work) {}

    std::uint32_t exponent() const { return exponent_; }
    const Matrix& power() const { return power_; }
    const Matrix& magnitudes() const { return magnitudes_; }
    double largest() const { return largest_; }

    double work_each() const { return product_work(power_.rows(), matrix_); }
    /// True just once, when the sum has taken `trial_work`.
    bool ends_trial() const {
        return exponent_ == static_cast<std::uint32_t>(trial_work / work_each()) + 1;
    }

    /// Whether the sum should end here, leaving this power for the remainder.
    bool is_spent() const {
        return exponent_ > 0 && (stalled_ || work_ < 0 || exponent_ == most_powers ||
                                 largest_ * static_cast<double>(power_.rows()) < negligible ||
                                 !(largest_ < 0x1p600));
    }

    void advance() {
        magnitudes_.noalias() = power_ * matrix_;
        // Subnormal numbers are slow.
        power_ =
            magnitudes_.unaryExpr([](double x) { return std::abs(x) < underflow / 4 ? 0 : x; });
        magnitudes_ = power_.cwiseAbs();
        largest_ = magnitudes_.maxCoeff();
        work_ -= work_each();
        peak_ = std::max(peak_, largest_);
        if (!std::has_single_bit(++exponent_)) return;
        stalled_ = exponent_ >= patience && peak_ > 0.99 * earlier_peak_ &&
                   (!ticks_ || *ticks_ > most_powers);
        earlier_peak_ = std::exchange(peak_, 0);
    }

private:
    Sparse matrix_;
    Matrix power_;
    Matrix magnitudes_;
    Horizon ticks_;
    double& work_;
    std::uint32_t exponent_ = 0;
    double largest_ = 1;
    double peak_ = 0;
    double earlier_peak_ = 0;
    bool stalled_ = false;
};

}  // namespace satlin::error_bounds
