#pragma once

// The map of this folder. A `Survey` bounds the source net's values. A `Design` chooses which nodes
// to round, and states their errors as an `ErrorSystem`. Each method below bounds that system by a
// `Gain`, and `Widths` picks fraction bits with the best of them. error_plan.cpp then rounds the
// weights and makes the Plan.
//
// All bounds are computed in doubles, and each covers its own rounding: sums are scaled up by
// `roundoff`, the residuals of matrix powers are fed back as noise, and an ellipsoid's diagonal is
// raised by the backward error of each product and Cholesky factor. Tuning and the choice of widths
// need not be right, since the final bound is computed again for the widths that were chosen.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/interval_union.hpp"
#include "satlin/net/net.hpp"

namespace satlin::error_bounds {

using Numbers = std::vector<double>;
using Horizon = std::optional<std::uint64_t>;

/// Methods that need a dense matrix stop at this many neurons.
inline constexpr std::size_t max_dense_neurons = 1024;

/// Added to a bound to cover underflow.
inline constexpr double underflow = 0x1p-700;

/// Twice the relative error of a sum of this many products in doubles, and a little more.
inline double roundoff(std::size_t terms) {
    return static_cast<double>(terms + 8) * 0x1p-51;
}

/// The double next to `value` on the side away from zero.
inline double away_from_zero(const Rational& value) {
    return value < 0 ? below(value) : above(value);
}

/// A form in doubles, with sources numbered by Net::slot.
struct Row {
    struct Entry {
        std::size_t slot;
        double weight;
    };

    Row(const Net& net, const Form& form);

    double bias;
    std::vector<Entry> entries;
};

/// Each neuron's form with its lets written out exactly, and only then rounded. Made on demand.
class FlatRows {
public:
    explicit FlatRows(const Net& net) : net_(net) {}

    const Net& net() const { return net_; }
    const Row& operator[](std::size_t neuron) const;

private:
    const Net& net_;
    mutable std::vector<std::optional<Row>> rows_;
};

/// How an error in a neuron's sum reaches its value. The first two hold only while the error keeps
/// within the neuron's tolerance, which the widths ensure, by induction on ticks.
enum class Slope : std::uint8_t {
    zero,  ///< Rounding restores the exact value.
    one,   ///< Neither net clamps.
    any    ///< It is scaled by something in [0, 1].
};

/// The difference between the rounded net and its source, on the nodes where there is one. If they
/// are all neurons, and no output depends on a product, quotient or AND, then it obeys
///
///     a(t) = A e(t - 1) + d(t)      e(t) = D(t) a(t)
///
/// Here a is the error of the rounded sum before the clamp, e is that of the value, D is diagonal
/// with the slopes, and the noise d stands for all rounding. Lets have errors of the same kind
/// within a tick, except that a curve's a is that of its value. Vectors run parallel to `neurons`.
struct ErrorSystem {
    const FlatRows& rows;
    Horizon ticks;
    /// Nodes, as ir/nodes.hpp numbers them.
    std::vector<std::size_t> neurons;
    std::vector<Slope> slopes;
    /// The bound on |d| at no fraction bits; each bit halves it.
    Numbers noise;
    /// Whether the initial value is rounded, so that there is noise at tick 0.
    std::vector<bool> noisy_start;
    /// The most that |a| may be; infinity if nothing depends on it.
    Numbers tolerances;
    /// Whether an output depends on a product, quotient or AND. Then errors depend on values, and
    /// so on the inputs' range.
    bool has_operands = false;
    Range input_range;
    /// With operands, the most that any value may be from the source's. No tolerance is larger. It
    /// is 0 if both nets are exact, and so keep to the same ranges.
    double slack = 0;

    std::size_t size() const { return neurons.size(); }
    /// The largest ratio of an error to its tolerance.
    double excess(const Numbers& errors) const;
};

/// What one method proved of an ErrorSystem.
struct Gain {
    std::string method;
    /// From bounds on |d| to bounds on |a| over the horizon, infinite where it has none.
    std::function<Numbers(const Numbers&)> errors;
    /// From a weight on each error to how fast their total grows with each noise. It only guides
    /// the choice of widths, so nothing rests on its being right.
    std::function<Numbers(const Numbers&)> influence;
};

/// Propagates magnitudes through |A|, by b(t) = |A| b(t - 1) + |d| or by a vector b that holds for
/// ever. Takes time linear in the size of the net, but sees no error cancel another.
Gain magnitude_gain(const ErrorSystem& system);
/// Sums the impulse response, and treats what the clamps do to it as more noise.
Gain affine_gain(const ErrorSystem& system);
/// An ellipsoid for each tick, tuned in up to `sweeps` passes. None if that would take too long.
std::optional<Gain> ellipsoid_gain(const ErrorSystem& system, int sweeps);
/// One ellipsoid for all ticks. None if it would take too long, or none is found.
std::optional<Gain> lyapunov_gain(const ErrorSystem& system);

/// Takes errors through each operation in turn, with intervals for its derivatives.
Gain propagated_gain(const ErrorSystem& system);

inline double steepest_slope(Function function) {
    return function == Function::sigmoid ? 0.25 : 1;
}

/// A closed interval of doubles, whose users pad it to cover their rounding. `Range` is the exact
/// counterpart, and `Interval` the one whose ends may be open.
struct Span {
    double low = 0;
    double high = 1;

    /// The distance from the nearer clamp; negative if the sum may pass one.
    double margin() const { return std::min(low, (1 - high) * (1 - roundoff(0))); }
    double magnitude() const { return std::max(-low, high); }
    double centre() const { return (low + high) / 2; }
    /// From `centre`, rounding included.
    double radius() const { return low == high ? 0 : (high - low) / 2 + roundoff(0) * magnitude(); }
    bool operator==(const Span&) const = default;
};

inline Span span_of(const Range& range) {
    return {below(range.low), above(range.high)};
}
inline Span joined(const Span& left, const Span& right) {
    return {std::min(left.low, right.low), std::max(left.high, right.high)};
}
inline Span common(const Span& left, const Span& right) {
    return {std::max(left.low, right.low), std::min(left.high, right.high)};
}

/// Narrows the `sums` of `neurons`: by zonotopes over a short horizon, and by the peak gain from
/// the inputs for those neurons that it proves never to clamp. `values` holds every input and
/// neuron, by slot.
void narrow_sums(const FlatRows& rows, std::vector<std::size_t> neurons, Horizon ticks,
                 const std::vector<Span>& values, std::vector<Span>& sums);

/// Where each neuron of a slow first-order net would go if none clamped. Empty if that is unknown.
std::vector<Span> unclamped_spans(const FlatRows& rows, Horizon ticks);

}  // namespace satlin::error_bounds
