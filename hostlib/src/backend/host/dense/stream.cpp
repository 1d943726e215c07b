#include "backend/host/dense/stream.hpp"

#include <algorithm>

namespace satlin::host {
namespace {

constexpr std::size_t max_cascade_slots = 512;
/// The kernels take ticks in multiples of this.
constexpr std::size_t cascade_step = 16;
constexpr std::size_t cascade_ticks = 1024;
constexpr std::size_t series_size = cascade_ticks + 2 * series_margin + 8;

/// After a series of zeros, and placed so that the codes which ticks write are aligned.
constexpr std::size_t series_of(std::size_t slot) {
    return (slot + 1) * series_size + series_margin + 7;
}

void copy_strided(const double* from, std::size_t from_stride, double* to, std::size_t to_stride,
                  std::size_t count) {
    if (from_stride == 1 && to_stride == 1) {
        std::copy_n(from, count, to);
        return;
    }
    for (std::size_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

}  // namespace

DenseStream::DenseStream(std::shared_ptr<const DenseNet> net) : net_(std::move(net)) {
    const std::size_t slots = net_->inputs() + net_->rows.neurons.size();
    if (!net_->plan->net.is_first_order() || slots > max_cascade_slots ||
        net_->doubt_rate() * cascade_ticks > 0.5 || !find_stages())
        stages_.clear();
}

bool DenseStream::find_stages() {
    const std::vector<DenseRow>& rows = net_->rows.neurons;
    // One past the last neuron that a row reads.
    const auto reach = [&](std::size_t neuron) {
        const auto& weights = rows[neuron].weights;
        return std::max(weights.empty() ? 0 : weights.back().source + 1, net_->inputs()) -
               net_->inputs();
    };
    for (std::size_t first = 0; first < rows.size();) {
        const std::size_t end = std::max(reach(first), first + 1);
        if (end > first + 2 || reach(end - 1) > end) return false;
        const bool has_feedback = reach(first) > first;
        if (!has_feedback || stages_.empty() || !stages_.back().has_feedback)
            stages_.push_back({{}, has_feedback});
        stages_.back().sections.push_back(section_of(first, end - first));
        first = end;
    }
    return true;
}

Section DenseStream::section_of(std::size_t first, std::size_t count) const {
    const std::vector<DenseRow>& rows = net_->rows.neurons;
    const std::size_t own = net_->inputs() + first;
    Section section;
    section.series[1] = series_of(net_->inputs() + rows.size());
    for (std::size_t i = 0; i < count; ++i) {
        const DenseRow& row = rows[first + i];
        section.series[i] = series_of(own + i);
        section.biases[i] = row.bias;
        section.tops[i] = row.top;
        for (const auto [source, amount] : row.weights) {
            if (source >= own) {
                section.feedback[i][source - own] = amount;
                continue;
            }
            auto tap = std::ranges::find(section.taps, series_of(source), &Section::Tap::series);
            if (tap == section.taps.end()) tap = section.taps.insert(tap, {series_of(source), {}});
            tap->weights[i] = amount;
        }
    }
    const Plan& plan = *net_->plan;
    section.stays_in_range =
        !plan.ticks && !plan.neurons[first].saturates && !plan.neurons[first + count - 1].saturates;
    const auto reads_second = [&](const DenseRow& row) {
        return std::ranges::count(row.weights, own + 1, &DenseRow::Weight::source) > 0;
    };
    section.keeps_second =
        count == 2 && (std::any_of(rows.begin() + first + 2, rows.end(), reads_second) ||
                       std::ranges::count(plan.net.outputs, first + 1) > 0);
    return section;
}

void DenseStream::run(DenseState<1>& state, const double* inputs, std::size_t rows,
                      double* outputs) {
    while (rows > 0) {
        const bool may_cascade = is_cascade() && rows >= cascade_step;
        const std::size_t count =
            may_cascade ? std::min(rows / cascade_step * cascade_step, cascade_ticks) : rows;
        if (!may_cascade || !run_cascade(state, inputs, count, outputs)) {
            for (std::size_t row = 0; row < count; ++row) {
                state.tick(inputs + row * net_->inputs());
                if (outputs != nullptr) state.read_outputs(outputs + row * net_->outputs());
            }
        }
        rows -= count;
        inputs += count * net_->inputs();
        if (outputs != nullptr) outputs += count * net_->outputs();
    }
}

bool DenseStream::run_cascade(DenseState<1>& state, const double* inputs, std::size_t rows,
                              double* outputs) {
    const DenseNet& net = *net_;
    const std::size_t width = net.inputs();
    const std::size_t neurons = net.rows.neurons.size();
    series_.resize((width + neurons + 2) * series_size);
    double* const series = series_.data();
    for (std::size_t i = 0; i < width; ++i)
        copy_strided(inputs + i, width, series + series_of(i), 1, rows);
    for (std::size_t i = 0; i < neurons; ++i) series[series_of(width + i)] = state.code(i);

    const double certain = 1 - net.rows.doubt;
    for (const auto& [sections, has_feedback] : stages_) {
        if (has_feedback
                ? !net.kernels.run_feedback(sections.data(), sections.size(), certain, rows, series)
                : !net.kernels.run_forward(sections.front(), certain, rows, series)) {
            return false;
        }
    }

    for (std::size_t i = 0; i < neurons; ++i)
        state.set_code(i, series[series_of(width + i) + rows]);
    for (std::size_t i = 0; outputs != nullptr && i < net.outputs(); ++i) {
        const std::size_t slot = width + net.plan->net.outputs[i];
        copy_strided(series + series_of(slot) + 1, 1, outputs + i, net.outputs(), rows);
    }
    return true;
}

}  // namespace satlin::host
