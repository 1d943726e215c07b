#include <algorithm>
#include <cmath>

#include "analysis/error/ellipsoid.hpp"
#include "satlin/support/context.hpp"

namespace satlin::error_bounds {
namespace {

/// In multiplications.
constexpr double tuning_work = 5e9;
/// Over a few ticks no other method comes near, so they may take longer.
constexpr double few_ticks_work = 4e10;
constexpr std::uint64_t few_ticks = 32;
constexpr std::uint64_t most_ticks = 2048;
constexpr double idle_share = 0.4;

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
        for (std::size_t i = ticks_.size(); i-- > 0;) {
            Tick& tick = ticks_[i];
            add_idle_cost(cost, tick.diagonal, idle_share / static_cast<double>(ticks_.size()));
            const Vector wanted = cheapest_widths(tick.noise / std::sqrt(size_), cost);
            tick.widths = tick.widths.cwiseSqrt().cwiseProduct(wanted.cwiseSqrt());
            if (tick.passage) cost = tick.passage->pull_back(cost, tick.multipliers, stride);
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

}  // namespace

std::optional<Gain> ellipsoid_gain(const ErrorSystem& system, int sweeps) {
    if (!system.ticks || *system.ticks > most_ticks) return std::nullopt;
    const double work = static_cast<double>(*system.ticks + 1) * work_per_tick(system);
    if (work > (*system.ticks <= few_ticks ? few_ticks_work : ellipsoid_work)) return std::nullopt;
    sweeps = static_cast<int>(std::min<double>(sweeps, tuning_work / (2 * work)));
    Tube tube(system, *system.ticks);
    Tuner tuner(system);
    constexpr int sweeps_per_check = 6;
    double checked = infinity;
    double stride = 0.06;
    for (int sweep = 0; tube.go_forward(tuner, sweep < sweeps) && sweep < sweeps; ++sweep) {
        report_progress("tuning the error's ellipsoids", sweep);
        if (sweep % sweeps_per_check == 0) {
            if (tuner.best_excess() > 0.98 * checked) stride /= 3;
            if (stride < 0.015) break;
            checked = tuner.best_excess();
        }
        tube.go_back(tuner, stride);
    }
    return tuner.gain("ellipsoids");
}

}  // namespace satlin::error_bounds
