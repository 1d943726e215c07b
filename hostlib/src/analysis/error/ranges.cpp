#include "analysis/error/powers.hpp"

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
    const Multiplier weights(part.weights.transpose());
    Matrix passed;
    for (std::uint64_t tick = 0; tick < ticks; ++tick) {
        const double extent = 1 + centre.cwiseAbs().maxCoeff() + forms.cwiseAbs().sum();
        if (!(extent < 0x1p40)) return {};
        weights.multiply(forms, passed);
        forms.resize(passed.rows() + part.spread.cols() + size, size);
        forms << passed, part.spread.transpose(), Matrix::Zero(size, size);
        const Vector sums = part.start + part.drift + part.weights.lazyProduct(centre);
        for (Index i = 0; i < size; ++i) {
            const double rounding = 4 * roundoff(forms.rows()) * part.mass[i] * extent;
            const double reach = forms.col(i).lpNorm<1>() + rounding;
            if (!std::isfinite(reach + sums[i])) return {};
            const Span span{sums[i] - reach, sums[i] + reach};
            spans[i] = {std::min(spans[i].low, span.low), std::max(spans[i].high, span.high)};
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
    for (std::size_t i = 0; i < spans.size(); ++i) {
        Span& sum = sums[neurons[i]];
        sum = {std::max(sum.low, spans[i].low), std::min(sum.high, spans[i].high)};
    }
}

}  // namespace

void narrow_sums(const FlatRows& rows, std::vector<std::size_t> neurons, Horizon ticks,
                 const std::vector<Span>& values, std::vector<Span>& sums) {
    if (neurons.empty() || neurons.size() > max_dense_neurons || ticks == 0U) return;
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
