// The methods that keep the errors in an ellipsoid. A matrix M of size s holds the errors a if
// (c.a)^2 <= s * c'Mc for every c. Adding diag(r) to M, and the sum of noise^2 / r to s, takes in a
// tick's noise. `Passage` takes M through the clamps and the weights. Any multipliers and any r
// give a sound bound; all the rest of this file only looks for good ones.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "precision/error/dense.hpp"

namespace satlin::error_bounds {
namespace {

/// In multiplications, of which a tick takes about `tick_work` n^3.
constexpr double first_sweep_work = 6e9;
constexpr double tuning_work = 1.5e9;
constexpr double tick_work = 12;
constexpr std::uint64_t most_ticks = 2048;
/// Keeps every shape positive definite.
constexpr double least_width = 0x1p-600;
/// The share of attention given to errors that nothing depends on, so that they stay finite.
constexpr double idle_share = 1e-5;

double work_per_tick(const ErrorSystem& system) {
    return tick_work * std::pow(static_cast<double>(system.size() + 8), 3);
}

/// Raising a diagonal by this fraction covers rounding errors of up to roundoff(2n) sqrt(ii * jj)
/// in each entry ij, which is what products and Cholesky factors of order n make.
double padding(Index size) {
    return static_cast<double>(4 * size) * roundoff(2 * size);
}

Matrix product(const Matrix& left, const Matrix& right) {
    return left * right;
}

/// outer * inner * outer', exactly symmetric.
Matrix congruence(const Matrix& outer, const Matrix& inner) {
    const Matrix result = product(product(outer, inner), outer.transpose());
    return (result + result.transpose()) / 2;
}

double inner_product(const Matrix& a, const Matrix& b) {
    return a.cwiseProduct(b).sum();
}

bool factorises(Eigen::LLT<Matrix>& factor, const Matrix& matrix) {
    return factor.compute(matrix).info() == Eigen::Success && factor.matrixLLT().allFinite();
}

/// Nearly the least x that is proved to make x * outer - inner positive semidefinite.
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

/// One tick without noise. For a diagonal N above M on the clamped neurons U, the S-procedure shows
/// that M + M(:, U) (N - M(U, U))^-1 M(U, :) + N holds a + w whenever |w| <= |a|.
class Passage {
public:
    /// `multipliers` is N over M's diagonal. It is guessed if empty, and raised if too small.
    Passage(const Centred& system, const Matrix& shape, Vector& multipliers) : system_(system) {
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
        const Vector reach =
            system.middle.cwiseAbs().lazyProduct(passed.diagonal().cwiseSqrt().eval());
        next_ = congruence(system.middle, passed);
        next_.diagonal().array() += pad * reach.array().square() + least_width;
    }

    bool failed() const { return next_.size() == 0 || !next_.allFinite(); }
    Matrix take_next() { return std::move(next_); }

    /// From the gradient of a cost in the next shape to that in this one. Moves the multipliers
    /// towards where the cost's gradient in them vanishes.
    Matrix pull_back(const Matrix& cost, Vector& multipliers, double stride) const {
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

private:
    const Centred& system_;
    Eigen::LLT<Matrix> factor_;
    Matrix solved_;
    Matrix next_;
};

Vector as_vector(const Numbers& numbers) {
    return Eigen::Map<const Vector>(numbers.data(), std::ssize(numbers));
}

Numbers as_numbers(const Vector& vector) {
    return {vector.begin(), vector.end()};
}

/// |a_i| <= reach_i * sqrt(the sum of price_j * noise_j^2).
struct Certificate {
    Vector reach;
    Vector prices;

    double radius(const Numbers& noise) const {
        const Vector terms = prices.cwiseSqrt().cwiseProduct(as_vector(noise));
        const double largest = terms.maxCoeff() + underflow;
        return largest * ((terms / largest).norm() + 0x1p-100) * (1 + 1e-9);
    }

    Numbers errors(const Numbers& noise) const { return as_numbers(reach * radius(noise)); }
};

/// Keeps the best certificate, and turns attention to the errors that are furthest out.
class Tuner {
public:
    explicit Tuner(const ErrorSystem& system)
        : system_(system),
          tolerances_(as_vector(system.tolerances)),
          attention_(tolerances_.array().isFinite().cast<double>()) {}

    double best_excess() const { return best_excess_; }

    void offer(const Certificate& certificate) {
        const double excess = system_.excess(certificate.errors(system_.noise));
        if (!(excess < best_excess_)) return;
        best_excess_ = excess;
        best_ = certificate;
    }

    /// The gradient in `shape` of a cost that is now 1.
    Matrix cost(const Matrix& shape) {
        Vector excess = shape.diagonal().cwiseSqrt().cwiseQuotient(tolerances_);
        excess /= excess.maxCoeff();
        attention_ = attention_.cwiseProduct(excess);
        attention_ = (attention_ / attention_.maxCoeff()).cwiseMax(1e-3);
        const Vector shares = attention_.cwiseProduct(excess.cwiseAbs2());
        return (shares / shares.sum()).cwiseQuotient(shape.diagonal()).asDiagonal();
    }

    std::optional<Gain> gain(std::string method) const {
        if (std::isinf(best_excess_)) return std::nullopt;
        const Vector slopes =
            best_.prices.cwiseProduct(as_vector(system_.noise)) / best_.radius(system_.noise);
        return Gain{std::move(method),
                    [best = best_](const Numbers& noise) { return best.errors(noise); },
                    [reach = best_.reach, slopes](const Numbers& weights) {
                        return as_numbers(slopes * reach.dot(as_vector(weights)));
                    }};
    }

private:
    const ErrorSystem& system_;
    Vector tolerances_;
    Vector attention_;
    Certificate best_;
    double best_excess_ = infinity;
};

/// 1 / r where there is noise.
Vector prices_of(const Vector& widths, const Vector& noise) {
    return (noise.array() > 0).select(widths.cwiseInverse(), 0);
}

/// The r that costs least for its price.
Vector cheapest_widths(const Vector& noise, const Matrix& cost) {
    return noise.cwiseQuotient(cost.diagonal().cwiseSqrt()).array() + least_width;
}

void add_idle_cost(Matrix& cost, const Vector& diagonal) {
    cost.diagonal() += idle_share / static_cast<double>(cost.rows()) * diagonal.cwiseInverse();
}

/// An ellipsoid for each tick. The last holds the errors of all ticks, since the system allows
/// whatever happens by one tick to happen a tick later.
class Tube {
public:
    Tube(const ErrorSystem& system, std::uint64_t ticks)
        : centred_(system), noise_(as_vector(system.noise)), ticks_(ticks + 1) {
        for (Tick& tick : ticks_) tick.noise = noise_;
        for (Index i = 0; i < noise_.size(); ++i) ticks_[0].noise[i] *= system.noisy_start[i];
    }

    /// Returns false if the shapes overflow.
    bool go_forward(Tuner& tuner, bool keep_passages) {
        const Index size = noise_.size();
        Vector prices = Vector::Zero(size);
        shape_ = Matrix::Zero(size, size);
        for (Tick& tick : ticks_) {
            if (&tick != ticks_.data()) {
                Passage& passage = tick.passage.emplace(centred_, shape_, tick.multipliers);
                if (passage.failed()) return false;
                shape_ = passage.take_next();
                if (!keep_passages) tick.passage.reset();
            }
            if (tick.widths.size() == 0) {
                const double scale = size_ > 0 ? std::sqrt(shape_.trace() / size_) : 1;
                tick.widths = (tick.noise * scale).array() + least_width;
            }
            shape_.diagonal() = (shape_.diagonal() + tick.widths) * (1 + roundoff(0));
            tick.diagonal = shape_.diagonal();
            prices += prices_of(tick.widths, tick.noise);
            size_ = prices.dot(noise_.cwiseAbs2());
        }
        tuner.offer({shape_.diagonal().cwiseSqrt(), prices});
        return true;
    }

    void go_back(Tuner& tuner, double stride) {
        Matrix cost = tuner.cost(shape_);
        for (auto tick = ticks_.rbegin(); tick != ticks_.rend(); ++tick) {
            add_idle_cost(cost, tick->diagonal);
            const Vector wanted = cheapest_widths(tick->noise / std::sqrt(size_), cost);
            tick->widths = tick->widths.cwiseSqrt().cwiseProduct(wanted.cwiseSqrt());
            if (tick->passage) cost = tick->passage->pull_back(cost, tick->multipliers, stride);
        }
    }

private:
    struct Tick {
        Vector noise;
        Vector multipliers;
        Vector widths;
        Vector diagonal;
        std::optional<Passage> passage;
    };

    Centred centred_;
    Vector noise_;
    std::vector<Tick> ticks_;
    Matrix shape_;
    double size_ = 0;
};

/// At least 1 + rate + ... + rate^ticks.
double geometric_sum(double rate, Horizon ticks) {
    const double endless = rate < 1 ? 1 / (1 - rate) : infinity;
    if (!ticks) return endless;
    const double terms = static_cast<double>(*ticks) + 1;
    if (rate <= 1) return std::min(endless, terms);
    return std::pow(rate, terms) * std::min(terms, 1 / (rate - 1));
}

}  // namespace

std::optional<Gain> ellipsoid_gain(const ErrorSystem& system, int sweeps) {
    if (!system.ticks || *system.ticks > most_ticks) return std::nullopt;
    const double work = static_cast<double>(*system.ticks + 1) * work_per_tick(system);
    if (work > first_sweep_work) return std::nullopt;
    sweeps = static_cast<int>(std::min<double>(sweeps, tuning_work / (2 * work)));
    Tube tube(system, *system.ticks);
    Tuner tuner(system);
    constexpr int sweeps_per_check = 6;
    double checked = infinity;
    double stride = 0.125;
    for (int sweep = 0; tube.go_forward(tuner, sweep < sweeps) && sweep < sweeps; ++sweep) {
        if (sweep % sweeps_per_check == 0) {
            if (tuner.best_excess() > 0.97 * checked) stride /= 3;
            if (stride < 0.02) break;
            checked = tuner.best_excess();
        }
        tube.go_back(tuner, stride);
    }
    return tuner.gain("ellipsoids");
}

std::optional<Gain> lyapunov_gain(const ErrorSystem& system) {
    const double affordable = first_sweep_work / (2 * work_per_tick(system));
    const int steps = static_cast<int>(std::min(24.0, affordable / 4));
    if (steps < 3) return std::nullopt;
    const Centred centred(system);
    const Vector noise = as_vector(system.noise);
    Matrix shape = Matrix::Identity(noise.size(), noise.size());
    Matrix cost = shape / static_cast<double>(noise.size());
    Vector multipliers = Vector::Constant(std::ssize(centred.clamped), 2);
    Vector widths;
    Tuner tuner(system);
    // A power iteration on the shape and on its cost. The less of the shape is fresh noise, the
    // nearer its rate comes to the best, and the more the noise costs.
    for (const double fresh : {0.25, 0.05, 0.01, 0.002}) {
        for (int step = 0; step < steps; ++step) {
            Passage passage(centred, shape, multipliers);
            if (passage.failed()) return tuner.gain("Lyapunov function");
            Matrix next = passage.take_next();
            widths = cheapest_widths(noise, cost);
            next /= inner_product(cost, next);
            next.diagonal() += fresh / widths.dot(cost.diagonal()) * widths;
            shape = (shape / inner_product(cost, shape) + 3 * next) / 4;
            Matrix earlier = passage.pull_back(cost, multipliers, 0.06);
            earlier =
                earlier / (inner_product(earlier, shape) + least_width) + fresh * tuner.cost(shape);
            add_idle_cost(earlier, shape.diagonal());
            cost = (cost / inner_product(cost, shape) + 3 * earlier) / 4;
        }
        Passage passage(centred, shape, multipliers);
        if (passage.failed()) break;
        const double rate = std::sqrt(least_cover(shape, passage.take_next())) * (1 + roundoff(0));
        const double total = geometric_sum(rate, system.ticks);
        const double before = tuner.best_excess();
        tuner.offer({shape.diagonal().cwiseSqrt() * total,
                     prices_of(widths, noise) * least_cover(shape, widths.asDiagonal())});
        if (std::isinf(before) ? std::isinf(total) && rate > 1 + 2 * fresh + 0.1
                               : tuner.best_excess() > 0.9 * before) {
            break;
        }
    }
    return tuner.gain("Lyapunov function");
}

}  // namespace satlin::error_bounds
