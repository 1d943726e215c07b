#include "analysis/error/majorant.hpp"
#include "analysis/error/powers.hpp"

namespace satlin::error_bounds {
namespace {

/// Past this many, sums are no longer kept short.
constexpr double most_edges = 4e5;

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

}  // namespace satlin::error_bounds
