// The peak gain of a linear net is the sum of |A^k|, and no smaller bound holds for all noise. A
// neuron that may clamp is taken to have a slope of 1/2, and the rest of its effect is fed back as
// more noise.

#include "analysis/error/doubling.hpp"
#include "analysis/error/majorant.hpp"
#include "analysis/error/powers.hpp"

namespace satlin::error_bounds {
namespace {

/// Once the majorant has this many edges, all remaining powers go into one sum.
constexpr double most_edges = 4e5;

/// Turns sums of |H(k)| into edges. A sum over several k acts at the least of them, which is sound
/// because the bounds only grow with time.
class ResponseGraph {
public:
    explicit ResponseGraph(const Centred& centred)
        : centred_(centred),
          size_(centred.middle.rows()),
          magnitudes_(Matrix(centred.middle.cwiseAbs()).sparseView()),
          graph_(2 * size_) {}

    /// `total` covers the exponents from `first` to before `end`.
    void add_response(Matrix total, std::uint32_t first, std::uint32_t end) {
        total *= 1 + roundoff(end - first);
        add_edges(total, 0, first);
        Matrix feedback = total * magnitudes_;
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
    Sparse magnitudes_;
    Majorant graph_;
};

/// Nothing if the response is short enough to walk, or is not proved to end.
std::optional<Majorant> doubled_graph(const ErrorSystem& system, const Centred& centred,
                                      double work_each) {
    // Transposed, a source is one neuron's error, and its response what each noise does to that.
    const Doubling doubling(centred.middle.transpose(), system.ticks);
    if (!doubling.saves(work_each, centred.clamped.empty() ? brisk_work : response_work))
        return std::nullopt;
    const double least = std::ranges::min(system.tolerances);
    std::vector<Index> strictest;
    for (Index i = 0; i < centred.middle.rows(); ++i)
        if (system.tolerances[i] <= 16 * least) strictest.push_back(i);
    const Matrix identity = Matrix::Identity(centred.middle.rows(), centred.middle.rows());
    const std::optional<Matrix> sums = doubling.sums(identity(Eigen::all, strictest));
    if (!sums) return std::nullopt;
    Matrix total = sums->rightCols(identity.cols());
    for (Index j = 0; j < std::ssize(strictest); ++j)
        total.col(strictest[j]) = total.col(strictest[j]).cwiseMin(sums->col(j));
    ResponseGraph graph(centred);
    graph.add_response(identity, 0, 1);
    graph.add_response(total.transpose() - identity, 1, 2);
    return std::move(graph).finish(0 * identity, 2);
}

}  // namespace

Gain affine_gain(const ErrorSystem& system) {
    const Centred centred(system);
    const auto entries = static_cast<double>(centred.middle.size());
    ResponseGraph graph(centred);
    double work = response_work;
    double spare_sums = system.ticks ? most_edges / (2 * entries) : 0;
    Powers powers(centred.middle, system.ticks, work);
    const std::string method = centred.clamped.empty() ? "peak gain" : "affine forms";
    std::optional<Majorant> doubled;
    const auto advance = [&] {
        powers.advance();
        if (powers.ends_trial()) doubled = doubled_graph(system, centred, powers.work_each());
    };
    const auto is_over = [&] {
        return doubled || powers.is_spent() || (system.ticks && powers.exponent() > *system.ticks);
    };
    for (bool exploded = false; !is_over() && !exploded; --spare_sums) {
        const std::uint32_t first = powers.exponent();
        const double first_largest = powers.largest();
        Matrix total = powers.magnitudes();
        for (advance(); !is_over() && first > 0; advance()) {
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
    if (doubled) return solve(std::move(*doubled), system, method, method);
    const bool past_horizon = system.ticks && powers.exponent() > *system.ticks;
    Matrix remainder = powers.magnitudes();
    if (past_horizon) remainder.setZero();
    return solve(std::move(graph).finish(remainder, powers.exponent()), system, method, method);
}

}  // namespace satlin::error_bounds
