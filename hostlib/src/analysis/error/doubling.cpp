// Let P(j) be the computed M^(2^j), and H(k) the exact product of the P(j) for the binary digits of
// k, highest first. The terms from 2^j to 2^(j+1) are P(j) times all those before. Their magnitudes
// add up to at most sqrt(2^j * their energy), by Cauchy-Schwarz, and the energy comes from a
// Gramian that doubles in the same way. For a ringing response that is about 1.1 times the true
// sum.
//
// If squaring errs by e(j), then H(k + 1) - H(k) M is the sum of H(k + 1 - 2^j) e(j) over the
// digits that carry. So with S the sum of |H(k)|, the identity in powers.hpp bounds the true sum X
// by X <= S + (S * sum of |e(j)| + the remainder) X, and rounding is never raised to a power.

#include "analysis/error/doubling.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/error/powers.hpp"

namespace satlin::error_bounds {
namespace {

constexpr Index most_doubled_neurons = 320;
constexpr std::size_t most_doublings = 62;
/// In multiplications. Past it, sources share a Gramian.
constexpr double gramian_work = 2e8;
/// Entries below this are dropped, and those above its inverse end the search.
constexpr double least_entry = 0x1p-300;

/// At least the sum of h h^T over the responses h so far to some sources, as a quadratic form.
class Gramian {
public:
    Gramian(const Matrix& sources, Index first, Index end) : first_(first), count_(end - first) {
        const Matrix own = sources.middleCols(first, count_);
        energy_ = own.lazyProduct(own.transpose());
        cover(roundoff(count_) * energy_.diagonal());
    }

    /// Takes in the next `length` terms, and lowers the bounds on their sums in `block`.
    void extend(const Matrix& power, const Matrix& magnitudes, double length, Matrix& block) {
        const double rounding = roundoff(2 * power.rows());
        const Vector before = energy_.diagonal();
        const Vector reach = magnitudes.lazyProduct(before.cwiseSqrt()).cwiseAbs2();
        const Matrix half = power * energy_;
        const Matrix added = half * Matrix(power.transpose());
        const Vector bounds = ((added.diagonal() + rounding * reach).array() + underflow).sqrt() *
                              std::sqrt(length) * (1 + rounding);
        for (Index j = first_; j < first_ + count_; ++j)
            block.col(j) = block.col(j).cwiseMin(bounds);
        energy_ += added;
        cover(rounding * (reach + before));
    }

private:
    /// A symmetric matrix whose entries are within sqrt(error(i) * error(j)) is below n * error.
    void cover(const Vector& error) {
        energy_ = Matrix(energy_.selfadjointView<Eigen::Lower>());
        energy_.diagonal().array() += static_cast<double>(error.size()) * error.array() + underflow;
    }

    Index first_;
    Index count_;
    Matrix energy_;
};

/// An X with X >= sums + feedback X and some room, which shows that the feedback contracts.
std::optional<Matrix> closed_loop(const Matrix& sums, const Matrix& feedback) {
    constexpr int most_rounds = 32;
    Matrix bound = sums;
    for (int round = 0; round < most_rounds && bound.allFinite(); ++round) {
        const Matrix next =
            (sums + feedback * bound).array() * (1 + roundoff(sums.rows())) + underflow;
        if ((next.array() < bound.array()).all()) return next;
        bound = next * (1 + std::ldexp(1, std::min(round, 8) - 12));
    }
    return std::nullopt;
}

}  // namespace

Doubling::Doubling(const Matrix& matrix, Horizon ticks) {
    if (matrix.rows() > most_doubled_neurons) return;
    for (Matrix power = matrix; powers_.size() < most_doublings; power = power * power) {
        power = power.unaryExpr([](double x) { return std::abs(x) < least_entry ? 0 : x; });
        remainder_ = power.cwiseAbs();
        if (!power.allFinite() || remainder_.maxCoeff() > 1 / least_entry) return;
        settles_ = remainder_.sum() < negligible;
        is_finite_ = settles_ || (ticks && std::uint64_t{1} << powers_.size() > *ticks);
        if (is_finite_ && !settles_) remainder_.setZero();
        if (is_finite_) return;
        powers_.push_back(power);
    }
}

bool Doubling::saves(double work, double affordable) const {
    // The response ends somewhere in the last doubling.
    const double terms = std::ldexp(0.5, static_cast<int>(powers_.size()));
    return is_finite_ &&
           (2 * terms > most_powers || terms * work > (settles_ ? affordable : response_work / 2));
}

std::optional<Matrix> Doubling::sums(const Matrix& sources) const {
    const Index size = sources.rows();
    const Index given = sources.cols();
    Matrix all(size, given + size);
    all << sources, Matrix::Identity(size, size);
    const double each = 2 * std::pow(size, 3) * static_cast<double>(powers_.size() + 1);
    const auto affordable = static_cast<Index>(gramian_work / each);
    std::vector<Gramian> gramians;
    const auto share = [&](Index first, Index count, Index most) {
        const Index groups = std::min(count, most);
        for (Index i = 0; i < groups; ++i)
            gramians.emplace_back(all, first + i * count / groups,
                                  first + (i + 1) * count / groups);
    };
    share(0, given, std::max<Index>(affordable, 4));
    share(given, size, std::max<Index>(affordable - given, 1));

    const double rounding = roundoff(size);
    Matrix total = all.cwiseAbs();
    Matrix residuals = Matrix::Zero(size, size);
    double length = 1;
    for (const Matrix& power : powers_) {
        const Matrix magnitudes = power.cwiseAbs();
        if (length == 1) residuals = roundoff(0) * magnitudes;
        residuals += rounding / 2 * (magnitudes * magnitudes);
        Matrix block = (magnitudes * total).array() * (1 + rounding) + underflow;
        for (Gramian& gramian : gramians) gramian.extend(power, magnitudes, length, block);
        total = (total + block) * (1 + roundoff(0));
        length *= 2;
    }
    residuals.array() += (most_doublings + 2) * least_entry;
    const Matrix feedback = Matrix(total.rightCols(size)) * residuals + remainder_;
    if (powers_.empty() || !feedback.allFinite()) return std::nullopt;
    return closed_loop(total, feedback * (1 + rounding));
}

Vector Doubling::signed_sum(Vector source) const {
    for (const Matrix& power : powers_) source += Vector(power.lazyProduct(source));
    return source;
}

}  // namespace satlin::error_bounds
