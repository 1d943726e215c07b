#include <algorithm>
#include <cmath>

#include "analysis/error/ellipsoid.hpp"
#include "satlin/support/context.hpp"

namespace satlin::error_bounds {
namespace {

double inner_product(const Matrix& a, const Matrix& b) {
    return a.cwiseProduct(b).sum();
}

/// At least 1 + rate + ... + rate^ticks.
double geometric_sum(double rate, Horizon ticks) {
    const double endless = rate < 1 ? 1 / (1 - rate) : infinity;
    if (!ticks) return endless;
    const double terms = static_cast<double>(*ticks) + 1;
    if (rate <= 1) return std::min(endless, terms);
    return std::pow(rate, terms) * std::min(terms, 1 / (rate - 1));
}

/// The diagonal of (matrix * matrix')^(2^squarings), as shares of its trace.
Vector leading_shares(const Matrix& matrix, int squarings) {
    Matrix power = product(matrix, matrix.transpose());
    for (int i = 0; i <= squarings; ++i) {
        power /= power.trace() + least_width;
        if (i < squarings) power = product(power, power);
    }
    return power.diagonal();
}

/// Looks for one ellipsoid that a tick shrinks as much as it can, or grows as little.
class Search {
public:
    Search(const ErrorSystem& system, int steps)
        : system_(system),
          centred_(system),
          noise_(as_vector(system.noise)),
          steps_(steps),
          scales_(Vector::Ones(noise_.size())),
          tuner_(system) {}

    std::optional<Gain> run() {
        // A diagonal shape passes the clamps unchanged, so its rate is a scaled 2-norm of A.
        for (const int squarings : {0, 3, 6}) {
            balance(squarings);
            shape_ = scales_.cwiseAbs2().asDiagonal();
            widths_ = shape_.diagonal();
            multipliers_ = Vector::Constant(std::ssize(centred_.clamped), 2);
            certify();
            if (steps_ < 2) break;
        }
        cost_ = shape_.diagonal().cwiseInverse().asDiagonal();
        for (const double fresh : {0.5, 0.2, 0.05, 0.01, 0.002}) {
            if (steps_ == 0) break;
            report_progress("searching for a Lyapunov function");
            const double before = tuner_.best_excess();
            for (int step = 0; step < steps_; ++step) refine(fresh);
            const double rate = certify();
            const bool may_settle = std::isinf(before) && rate < 1.1 + 2 * fresh;
            if (!may_settle && !(tuner_.best_excess() < 0.9 * before) && fresh < 0.5) break;
        }
        return tuner_.gain("Lyapunov function");
    }

private:
    /// Evens out each neuron's part in the leading left and right singular vectors.
    void balance(int squarings) {
        Matrix weights = centred_.middle;
        weights(Eigen::all, centred_.clamped) *= 2;
        const double idle = 0.02 / static_cast<double>(scales_.size());
        for (int step = 0; step < steps_ / 2; ++step) {
            const Matrix scaled =
                scales_.cwiseInverse().asDiagonal() * weights * scales_.asDiagonal();
            const Vector ratios = (leading_shares(scaled, squarings).array() + idle) /
                                  (leading_shares(scaled.transpose(), squarings).array() + idle);
            scales_.array() *= ratios.array().pow(0.2 / (1 << squarings));
        }
    }

    /// A step of power iteration on the shape and on its cost. `fresh` is the share of the shape
    /// that is new noise. A smaller share gives a better rate, but a shape that fits the noise
    /// less.
    void refine(double fresh) {
        Passage passage(centred_, shape_, multipliers_);
        if (passage.failed()) return;
        Matrix next = passage.take_next();
        widths_ = cheapest_widths(noise_, cost_);
        next /= inner_product(cost_, next);
        next.diagonal() += fresh / widths_.dot(cost_.diagonal()) * widths_;
        shape_ = (shape_ / inner_product(cost_, shape_) + next) / 2;
        Matrix earlier = passage.pull_back(cost_, multipliers_, 0.04);
        earlier /= inner_product(earlier, shape_) + least_width;
        earlier += fresh / 2 * tuner_.cost(shape_);
        add_idle_cost(earlier, shape_.diagonal(), std::max(fresh / 2, 0.15));
        cost_ = (cost_ / inner_product(cost_, shape_) + earlier) / 2;
    }

    /// Proves by how much a tick can stretch the present shape, and offers the bound that follows.
    double certify() {
        Passage passage(centred_, shape_, multipliers_);
        if (passage.failed()) return infinity;
        const double rate = std::sqrt(least_cover(shape_, passage.take_next())) * (1 + roundoff(0));
        tuner_.offer({shape_.diagonal().cwiseSqrt() * geometric_sum(rate, system_.ticks),
                      prices_of(widths_, noise_) * least_cover(shape_, widths_.asDiagonal())});
        return rate;
    }

    const ErrorSystem& system_;
    Centred centred_;
    Vector noise_;
    int steps_;
    Vector scales_;
    Matrix shape_;
    Matrix cost_;
    Vector multipliers_;
    Vector widths_;
    Tuner tuner_;
};

}  // namespace

std::optional<Gain> lyapunov_gain(const ErrorSystem& system) {
    const double steps = std::min(24.0, ellipsoid_work / (12 * work_per_tick(system)));
    // Even with no steps there is the plain 2-norm.
    if (steps < 0.1) return std::nullopt;
    return Search(system, static_cast<int>(steps)).run();
}

}  // namespace satlin::error_bounds
