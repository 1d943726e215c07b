#pragma once

// For the methods that sum an impulse response. Computed powers H(k) of a matrix M are not exact,
// but whenever x(t) = M x(t - 1) + v(t),
//
//     x(t) = sum over k < K of [H(k) v(t - k) - E(k) x(t - k - 1)] + H(K) x(t - K)
//
// holds exactly, with the small residuals E(k) = H(k + 1) - H(k) M. So neither rounding nor the
// end of the sum is ever multiplied by powers of |M|, which may grow when those of M do not.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// In multiplications.
inline constexpr double response_work = 3e9;
/// A sum that has taken the first of these is left to `Doubling` if it would take the second.
inline constexpr double trial_work = 1e7;
inline constexpr double brisk_work = 1e8;
inline constexpr std::uint32_t most_powers = 1 << 20;
/// If powers this late have not begun to shrink, a sum over all time is given up.
inline constexpr std::uint32_t patience = 1 << 15;
inline constexpr double negligible = 0x1p-24;

/// Multiplies from the right by a fixed matrix, in time that follows its nonzero entries.
class Multiplier {
public:
    explicit Multiplier(const Matrix& matrix) : columns_(matrix.cols()) {
        for (Index j = 0; j < matrix.cols(); ++j) {
            for (Index i = 0; i < matrix.rows(); ++i) {
                if (matrix(i, j) != 0) entries_.push_back({i, j, matrix(i, j)});
            }
        }
    }

    void multiply(const Matrix& left, Matrix& product) const {
        product.setZero(left.rows(), columns_);
        for (const Entry& entry : entries_) {
            product.col(entry.column) += entry.value * left.col(entry.row);
        }
    }

    double work(Index rows) const {
        return static_cast<double>((rows + 16) * (std::ssize(entries_) + 8 * columns_));
    }

private:
    struct Entry {
        Index row;
        Index column;
        double value;
    };

    Index columns_;
    std::vector<Entry> entries_;
};

/// H(0) = I, H(1), ..., with |E(k)| <= roundoff(n) / 2 * |H(k)| |M| + underflow / 2.
class Powers {
public:
    Powers(const Matrix& matrix, Horizon ticks, double& work)
        : multiplier_(matrix),
          power_(Matrix::Identity(matrix.rows(), matrix.rows())),
          magnitudes_(power_),
          ticks_(ticks),
          work_(work) {}

    std::uint32_t exponent() const { return exponent_; }
    const Matrix& power() const { return power_; }
    const Matrix& magnitudes() const { return magnitudes_; }
    double largest() const { return largest_; }

    double work_each() const { return multiplier_.work(power_.rows()); }
    /// True at one exponent, when the sum has begun to look long.
    bool is_dragging() const {
        return exponent_ == static_cast<std::uint32_t>(trial_work / work_each()) + 1;
    }

    /// Whether the sum should end here, leaving this power for the remainder.
    bool is_spent() const {
        return exponent_ > 0 && (stalled_ || work_ < 0 || exponent_ == most_powers ||
                                 largest_ * static_cast<double>(power_.rows()) < negligible ||
                                 !(largest_ < 0x1p600));
    }

    void advance() {
        multiplier_.multiply(power_, magnitudes_);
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
    Multiplier multiplier_;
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
