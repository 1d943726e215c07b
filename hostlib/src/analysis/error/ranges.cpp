// Bounds the source net's sums with methods that, unlike intervals, see how neurons vary together.

#include <numeric>

#include "analysis/error/doubling.hpp"
#include "analysis/error/powers.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/context.hpp"

namespace satlin::error_bounds {
namespace {

constexpr std::uint64_t most_affine_ticks = 128;
/// In multiplications.
constexpr double affine_work = 1e9;

/// Neurons without their clamps, measured from their initial values and driven by all else that
/// they read, each anywhere in its range: x(t) = weights * x(t - 1) + drift + spread * (noise in
/// [-1, 1]).
struct LinearPart {
    Matrix weights;
    Matrix spread;
    Vector start;
    Vector drift;
    /// Bounds the terms of each row, all signals being in [0, 1]. Rounding is relative to it.
    Vector mass;
    /// What the drift was worked out from: every input and neuron, by slot.
    Numbers centres;
    const Net& net;
    const std::vector<std::size_t>& members;

    LinearPart(const FlatRows& rows, const std::vector<std::size_t>& neurons,
               const std::vector<Span>& values)
        : weights(weights_among(rows, neurons)),
          start(weights.rows()),
          drift(weights.rows()),
          mass(weights.rows()),
          centres(values.size()),
          net(rows.net()),
          members(neurons) {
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
            const auto [low, high] = values[drivers[j]];
            spread.col(j) *= std::max(high - centres[drivers[j]], centres[drivers[j]] - low);
        }
    }

    /// The drift, computed exactly and rounded once. A slow pole would amplify the rounding of each
    /// term until it showed.
    Vector exact_drift() const {
        const auto first_neuron = centres.begin() + std::ssize(net.inputs);
        State state(first_neuron, centres.end());
        for (const std::size_t neuron : members) state[neuron] = net.neurons[neuron].init;
        const State values = signal_values(net, state, State(centres.begin(), first_neuron));
        Vector exact(start.size());
        for (Index i = 0; i < exact.size(); ++i) {
            const Neuron& neuron = net.neurons[members[i]];
            exact[i] = away_from_zero(evaluate(net, neuron.form, values) - neuron.init);
        }
        return exact;
    }
};

/// Where each sum goes if none is clamped, by doubling. Empty if that is not worth it, or fails.
std::vector<Span> doubled_spans(const LinearPart& part, Horizon ticks, double work_each) {
    const Doubling doubling(part.weights, ticks);
    if (!doubling.saves(work_each, brisk_work)) return {};
    const Index size = part.start.size();
    const Index drivers = part.spread.cols();
    const Vector drift = part.exact_drift();
    Matrix sources(size, drivers + 1);
    sources << part.spread, drift;
    const std::optional<Matrix> sums = doubling.sums(sources);
    if (!sums) return {};
    const double rounding = 2 * roundoff(size + drivers);
    const auto gain = [&](const Vector& noise) -> Vector {
        return sums->rightCols(size).lazyProduct(noise);
    };
    const Vector swing = sums->leftCols(drivers).rowwise().sum() +
                         gain(rounding * sources.cwiseAbs().rowwise().sum());

    // If the drivers can cancel the drift, the neurons can wait at their start, and so whatever
    // they can reach at some tick they can reach in the limit. That is centred on the steady state.
    Vector uncancelled = drift;
    for (Index j = 0; j < drivers; ++j) {
        const double level = part.spread.col(j).dot(uncancelled) / part.spread.col(j).squaredNorm();
        if (std::isfinite(level)) uncancelled -= std::clamp(level, -1.0, 1.0) * part.spread.col(j);
    }
    const Vector steady = doubling.signed_sum(drift);
    const Vector unsteady = (drift + part.weights.lazyProduct(steady) - steady).cwiseAbs() +
                            rounding * (part.weights.cwiseAbs().lazyProduct(steady.cwiseAbs()) +
                                        steady.cwiseAbs() + sources.cwiseAbs().rowwise().sum());
    const Vector off_centre = gain(uncancelled.cwiseAbs() + unsteady);

    std::vector<Span> spans;
    for (Index i = 0; i < size; ++i) {
        const bool is_centred = doubling.settles() && off_centre[i] < (*sums)(i, drivers);
        const double centre = part.start[i] + (is_centred ? steady[i] : 0);
        const double reach =
            (swing[i] + (is_centred ? off_centre[i] : (*sums)(i, drivers))) * (1 + rounding) +
            roundoff(0) * (1 + std::abs(centre));
        spans.push_back({centre - reach, centre + reach});
    }
    return spans;
}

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
                           ? joined(spans[i], {centre[i] - reach, centre[i] + reach})
                           : Span{-infinity, infinity};
            escaped |= !sure[i] && spans[i].margin() < 0;
        }
        return escaped;
    };
    const Sparse spread = part.spread.sparseView();
    Matrix response;
    for (std::uint64_t end = ticks.value_or(most_powers + 1); powers.exponent() < end;) {
        if (powers.is_spent()) {
            radius += powers.magnitudes().rowwise().sum() * (1 + roundoff(size));
            cover();
            break;
        }
        response.noalias() = powers.power() * spread;
        work -= product_work(size, spread);
        radius += response.cwiseAbs().rowwise().sum();
        centre += powers.power().lazyProduct(part.drift);
        mass += powers.magnitudes().lazyProduct(part.mass);
        powers.advance();
        if (cover()) {
            end = std::min(end, powers.exponent() * (1 + overrun));
        } else if (powers.ends_trial()) {
            std::vector<Span> doubled = doubled_spans(part, ticks, powers.work_each());
            if (!doubled.empty()) return doubled;
        }
    }
    return spans;
}

/// A line through the clamp: sat(s) is within `radius` of slope * s + offset for s in a span.
struct Chord {
    double slope = 0;
    double offset = 0;
    double radius = 0;

    explicit Chord(const Span& span) {
        const auto sat = [](double s) { return std::clamp(s, 0.0, 1.0); };
        if (span.high > span.low) slope = (sat(span.high) - sat(span.low)) / (span.high - span.low);
        const auto gap = [&](double corner) {
            const double s = std::clamp(corner, span.low, span.high);
            return sat(s) - slope * s;
        };
        const auto [low, high] = std::minmax({gap(span.low), gap(0), gap(1), gap(span.high)});
        offset = (low + high) / 2;
        radius = (high - low) / 2 + roundoff(0) * (1 + std::abs(span.low) + std::abs(span.high));
    }
};

/// Where each sum goes, clamps included: every value is an affine form in the inputs so far and in
/// one more unknown for each earlier clamp. Empty if the forms overflow.
std::vector<Span> affine_spans(const LinearPart& part, std::uint64_t ticks) {
    const Index size = part.start.size();
    std::vector<Span> spans(size, {infinity, -infinity});
    // Both are measured from the start. The forms have a column for each neuron.
    Vector centre = Vector::Zero(size);
    Matrix forms(0, size);
    const Sparse weights = Matrix(part.weights.transpose()).sparseView();
    for (std::uint64_t tick = 0; tick < ticks; ++tick) {
        const double extent = 1 + centre.cwiseAbs().maxCoeff() + forms.cwiseAbs().sum();
        if (!(extent < 0x1p40)) return {};
        const Matrix passed = forms * weights;
        forms.resize(passed.rows() + part.spread.cols() + size, size);
        forms << passed, part.spread.transpose(), Matrix::Zero(size, size);
        const Vector sums = part.start + part.drift + part.weights.lazyProduct(centre);
        for (Index i = 0; i < size; ++i) {
            const double rounding = 4 * roundoff(forms.rows()) * part.mass[i] * extent;
            const double reach = forms.col(i).lpNorm<1>() + rounding;
            if (!std::isfinite(reach + sums[i])) return {};
            const Span span{sums[i] - reach, sums[i] + reach};
            spans[i] = joined(spans[i], span);
            const Chord chord(span);
            forms.col(i) *= chord.slope;
            forms(forms.rows() - size + i, i) = chord.radius + 2 * rounding;
            centre[i] = chord.slope * sums[i] + chord.offset - part.start[i];
        }
    }
    return spans;
}

void narrow(std::vector<Span>& sums, const std::vector<std::size_t>& neurons,
            const std::vector<Span>& spans) {
    for (std::size_t i = 0; i < spans.size(); ++i)
        sums[neurons[i]] = common(sums[neurons[i]], spans[i]);
}

/// Whether the neurons only read tapped delay lines, as an FIR filter's do. No two taps then hold
/// the same sample, so intervals have already found the exact ranges.
bool are_tapped_delay_lines(const FlatRows& rows, const std::vector<std::size_t>& neurons) {
    const Net& net = rows.net();
    std::vector<bool> is_tap(net.slots());
    std::fill_n(is_tap.begin(), net.inputs.size(), true);
    std::vector<bool> can_be_delayed = is_tap;
    for (const std::size_t neuron : neurons) {
        const std::vector<Row::Entry>& sources = rows[neuron].entries;
        const std::size_t slot = net.slot(neuron_signal(neuron));
        if (sources.size() == 1 && can_be_delayed[sources[0].slot]) {
            can_be_delayed[sources[0].slot] = false;
            is_tap[slot] = can_be_delayed[slot] = true;
        }
        for (const Row::Entry& source : sources)
            if (!is_tap[source.slot]) return false;
    }
    return true;
}

}  // namespace

std::vector<Span> unclamped_spans(const FlatRows& rows, Horizon ticks) {
    std::vector<std::size_t> neurons(rows.net().neurons.size());
    std::iota(neurons.begin(), neurons.end(), 0);
    const std::vector<Span> values(rows.net().inputs.size() + neurons.size(), {0, 1});
    return doubled_spans({rows, neurons, values}, ticks, infinity);
}

void narrow_sums(const FlatRows& rows, std::vector<std::size_t> neurons, Horizon ticks,
                 const std::vector<Span>& values, std::vector<Span>& sums) {
    if (neurons.empty() || neurons.size() > max_dense_neurons || ticks == 0U) return;
    if ((!ticks || *ticks > neurons.size()) && are_tapped_delay_lines(rows, neurons)) return;
    report_progress("bounding the ranges");
    if (ticks && *ticks <= most_affine_ticks) {
        const LinearPart part(rows, neurons, values);
        const auto unknowns = static_cast<double>(*ticks * (neurons.size() + part.spread.cols()));
        if (unknowns * static_cast<double>(*ticks * part.weights.size()) <= affine_work) {
            narrow(sums, neurons, affine_spans(part, *ticks));
        }
    }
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
        narrow(sums, neurons, spans);
        return;
    }
}

}  // namespace satlin::error_bounds
