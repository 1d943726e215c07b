// The methods that sum an impulse response. Computed powers H(k) of a matrix M are not exact, but
// whenever x(t) = M x(t - 1) + v(t),
//
//     x(t) = sum over k < K of [H(k) v(t - k) - E(k) x(t - k - 1)] + H(K) x(t - K)
//
// holds exactly, with the small residuals E(k) = H(k + 1) - H(k) M. So neither rounding nor the
// end of the sum is ever multiplied by powers of |M|, which may grow when those of M do not.

#include <algorithm>
#include <bit>
#include <cmath>

#include "precision/error/dense.hpp"
#include "precision/error/majorant.hpp"

namespace satlin::error_bounds {
namespace {

/// In multiplications.
constexpr double response_work = 3e9;
constexpr std::uint32_t most_powers = 1 << 20;
/// If powers this late have not begun to shrink, a sum over all time is given up.
constexpr std::uint32_t patience = 1 << 15;
constexpr double negligible = 0x1p-24;
constexpr double most_edges = 2e6;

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
        work_ -= multiplier_.work(power_.rows());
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

/// Turns sums of |H(k)| into edges. A sum over several k acts at the least of them, which is sound
/// because the bounds only grow with time.
class ResponseGraph {
public:
    explicit ResponseGraph(const Centred& centred)
        : centred_(centred),
          size_(centred.middle.rows()),
          magnitudes_(centred.middle.cwiseAbs()),
          graph_(2 * size_) {}

    /// `total` covers the exponents from `first` to before `end`.
    void add_response(Matrix total, std::uint32_t first, std::uint32_t end) {
        total *= 1 + roundoff(end - first);
        add_edges(total, 0, first);
        Matrix feedback;
        magnitudes_.multiply(total, feedback);
        feedback = feedback.array() * 2 * roundoff(size_) + 2 * underflow * (end - first);
        if (first > 0)
            feedback(Eigen::all, centred_.clamped) += total(Eigen::all, centred_.clamped);
        add_edges(feedback, size_, std::max(first, 1U));
    }

    Majorant finish(Matrix remainder, std::uint32_t exponent) && {
        remainder(Eigen::all, centred_.clamped) *= 2;
        add_edges(remainder, size_, exponent);
        return std::move(graph_);
    }

private:
    void add_edges(const Matrix& gains, Index first_node, std::uint32_t lag) {
        for (Index i = 0; i < size_; ++i) {
            for (Index j = 0; j < size_; ++j) {
                if (gains(i, j) == 0) continue;
                const auto from = static_cast<std::uint32_t>(first_node + j);
                graph_[size_ + i].push_back({from, lag, gains(i, j)});
            }
        }
    }

    const Centred& centred_;
    Index size_;
    Multiplier magnitudes_;
    Majorant graph_;
};

/// Neurons taken to be linear, measured from their initial values and driven by all else that they
/// read, each anywhere in its range: x(t) = weights * x(t - 1) + drift + spread * (noise in [-1,
/// 1]).
struct LinearPart {
    Matrix weights;
    Matrix spread;
    Vector start;
    Vector drift;
    /// Bounds the terms of each row, all signals being in [0, 1]. Rounding is relative to it.
    Vector mass;

    LinearPart(const FlatRows& rows, const std::vector<std::size_t>& neurons,
               const std::vector<Span>& values)
        : weights(weights_among(rows, neurons)),
          start(weights.rows()),
          drift(weights.rows()),
          mass(weights.rows()) {
        const Net& net = rows.net();
        Numbers centres(values.size());
        std::vector<bool> listed(values.size());
        for (std::size_t slot = 0; slot < values.size(); ++slot) {
            centres[slot] = (values[slot].low + values[slot].high) / 2;
        }
        for (Index i = 0; i < start.size(); ++i) {
            const std::size_t slot = net.slot(neuron_signal(neurons[i]));
            start[i] = centres[slot] = above(net.neurons[neurons[i]].init);
            listed[slot] = true;
        }
        std::vector<std::size_t> drivers;
        for (Index i = 0; i < start.size(); ++i) {
            const Row& row = rows[neurons[i]];
            drift[i] = row.bias - start[i];
            mass[i] = std::abs(row.bias) + 1;
            for (const auto& [slot, weight] : row.entries) {
                drift[i] += weight * centres[slot];
                mass[i] += std::abs(weight);
                if (!listed[slot]) drivers.push_back(slot);
                listed[slot] = true;
            }
        }
        spread = weights_between(rows, neurons, drivers);
        for (Index j = 0; j < spread.cols(); ++j) {
            spread.col(j) *= (values[drivers[j]].high - values[drivers[j]].low) / 2;
        }
    }
};

/// Where each sum goes if none is clamped. Stops early once a sum that is not `sure` to be linear
/// has left [0, 1], after going on for `overrun` times as long to see which others do.
std::vector<Span> linear_spans(const LinearPart& part, const std::vector<bool>& sure, Horizon ticks,
                               std::uint64_t overrun, double& work) {
    const Index size = part.start.size();
    std::vector<Span> spans(size, {infinity, -infinity});
    Vector centre = part.start;
    Vector radius = Vector::Zero(size);
    Vector mass = Vector::Zero(size);
    Powers powers(part.weights, ticks, work);
    const auto cover = [&] {
        const double padding = 4 * roundoff(size + part.spread.cols() + powers.exponent());
        bool escaped = false;
        for (Index i = 0; i < size; ++i) {
            const double reach = radius[i] + padding * mass[i];
            spans[i] = std::isfinite(reach + centre[i])
                           ? Span{std::min(spans[i].low, centre[i] - reach),
                                  std::max(spans[i].high, centre[i] + reach)}
                           : Span{-infinity, infinity};
            escaped |= !sure[i] && spans[i].margin() < 0;
        }
        return escaped;
    };
    const Multiplier spread(part.spread);
    Matrix response;
    for (std::uint64_t end = ticks.value_or(most_powers + 1); powers.exponent() < end;) {
        if (powers.is_spent()) {
            radius += powers.magnitudes().rowwise().sum() * (1 + roundoff(size));
            cover();
            break;
        }
        spread.multiply(powers.power(), response);
        work -= spread.work(size);
        radius += response.cwiseAbs().rowwise().sum();
        centre += powers.power().lazyProduct(part.drift);
        mass += powers.magnitudes().lazyProduct(part.mass);
        powers.advance();
        if (cover()) end = std::min(end, powers.exponent() * (1 + overrun));
    }
    return spans;
}

}  // namespace

Gain affine_gain(const ErrorSystem& system) {
    const Centred centred(system);
    const auto entries = static_cast<double>(centred.middle.size());
    ResponseGraph graph(centred);
    double work = response_work;
    double spare_sums = system.ticks ? most_edges / (2 * entries) : 0;
    Powers powers(centred.middle, system.ticks, work);
    const auto is_over = [&] {
        return powers.is_spent() || (system.ticks && powers.exponent() > *system.ticks);
    };
    for (bool exploded = false; !is_over() && !exploded; --spare_sums) {
        const std::uint32_t first = powers.exponent();
        const double first_largest = powers.largest();
        Matrix total = powers.magnitudes();
        for (powers.advance(); !is_over() && first > 0; powers.advance()) {
            // Sums are kept short where timing matters: early, in growth, and at the last tick.
            const std::uint32_t next = powers.exponent();
            const bool is_long = next > first + first / 8 * 4 || next == system.ticks ||
                                 powers.largest() > 2 * first_largest;
            exploded = powers.largest() > 0x1p40 * first_largest;
            if (exploded || (is_long && spare_sums > 0)) break;
            total += powers.magnitudes();
        }
        graph.add_response(std::move(total), first, powers.exponent());
    }
    const bool past_horizon = system.ticks && powers.exponent() > *system.ticks;
    Matrix remainder = powers.magnitudes();
    if (past_horizon) remainder.setZero();
    const std::string method = centred.clamped.empty() ? "peak gain" : "affine forms";
    return solve(std::move(graph).finish(remainder, powers.exponent()), system, method, method);
}

void narrow_linear_sums(const FlatRows& rows, std::vector<std::size_t> neurons, Horizon ticks,
                        const std::vector<Span>& values, std::vector<Span>& sums) {
    if (neurons.size() > max_dense_neurons || ticks == 0) return;
    double work = response_work;
    // A sum that escapes may drag others with it, so at first only the earliest are given up.
    for (int round = 0; !neurons.empty() && work > 0; ++round) {
        std::vector<bool> sure(neurons.size());
        for (std::size_t i = 0; i < neurons.size(); ++i) sure[i] = sums[neurons[i]].margin() >= 0;
        const std::vector<Span> spans =
            linear_spans({rows, neurons, values}, sure, ticks, round / 4, work);
        std::vector<std::size_t> linear;
        for (std::size_t i = 0; i < neurons.size(); ++i) {
            if (sure[i] || spans[i].margin() >= 0) linear.push_back(neurons[i]);
        }
        if (linear.size() < neurons.size()) {
            neurons = std::move(linear);
            continue;
        }
        for (std::size_t i = 0; i < neurons.size(); ++i) {
            Span& sum = sums[neurons[i]];
            sum = {std::max(sum.low, spans[i].low), std::min(sum.high, spans[i].high)};
        }
        return;
    }
}

}  // namespace satlin::error_bounds
