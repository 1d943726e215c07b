#include "backend/host/dense/stream.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace satlin::host {
namespace {

constexpr std::size_t max_cascade_slots = 1100;
/// The kernels take ticks in multiples of this.
constexpr std::size_t cascade_step = 16;
constexpr std::size_t cascade_ticks = 1024;
constexpr std::size_t series_size = cascade_ticks + 2 * series_margin + 8;

/// A batch takes this many ticks at a time, so that its series stay in the cache.
constexpr std::size_t batch_ticks = 16;

void copy_strided(const double* from, std::size_t from_stride, double* to, std::size_t to_stride,
                  std::size_t count) {
    if (from_stride == 1 && to_stride == 1) {
        std::copy_n(from, count, to);
        return;
    }
    for (std::size_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

}  // namespace

DenseStream::DenseStream(std::shared_ptr<const DenseNet> net, std::size_t lanes)
    : net_(std::move(net)) {
    const std::size_t slots = net_->inputs() + net_->rows.neurons.size();
    if (!net_->plan->net.is_first_order() || slots > max_cascade_slots) return;
    place_series(lanes);
    std::size_t sums = 0;
    for (const DenseRow& row : net_->rows.neurons) sums += row.doubt > 0 ? 1 : 0;
    if (net_->rows.doubt * static_cast<double>(sums * cascade_ticks) > 0.5 || !find_stages())
        stages_.clear();
}

/// Gives each signal a series: an array of its codes by tick. The first series is all zeros. A
/// neuron that only delays another signal shares its series, one place earlier, and so costs no
/// copying.
void DenseStream::place_series(std::size_t lanes) {
    const std::vector<DenseRow>& rows = net_->rows.neurons;
    const std::size_t inputs = net_->inputs();
    const std::size_t size = lanes == 1 ? series_size : (batch_ticks + 1) * lanes;
    // By slot: whether its series has room before it that no delay has taken.
    std::vector<bool> can_delay(inputs + rows.size());
    const auto top_of = [&](std::size_t slot) {
        return slot >= inputs ? rows[slot - inputs].top
                              : std::ldexp(1, net_->plan->net.inputs[slot].fraction_bits);
    };
    series_end_ = size;
    for (std::size_t slot = 0; slot <= can_delay.size(); ++slot) {
        if (slot >= inputs && slot < can_delay.size()) {
            const DenseRow& row = rows[slot - inputs];
            const std::size_t source = row.weights.empty() ? slot : row.weights[0].source;
            if (row.weights.size() == 1 && can_delay[source] && row.weights[0].amount == 1 &&
                row.bias >= 0 && row.bias < 1 && row.doubt == 0 && row.top >= top_of(source)) {
                starts_.push_back(starts_[source] - 1);
                can_delay[source] = false;
                can_delay[slot] = true;
                continue;
            }
        }
        if (slot < inputs && lanes == 1) {
            can_delay[slot] = true;
            series_end_ += rows.size() / 8 * 8;
        }
        starts_.push_back(series_end_ + (lanes == 1 ? series_margin + 7 : 0));
        series_end_ += size;
    }
}

bool DenseStream::is_recursive_filter() const {
    const auto is_plain = [](const Stage& stage) {
        return !stage.has_feedback || std::ranges::all_of(stage.sections, &Section::stays_in_range);
    };
    return net_->inputs() == 1 && net_->outputs() == 1 &&
           std::ranges::any_of(stages_, &Stage::has_feedback) &&
           std::ranges::all_of(stages_, is_plain);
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
        const std::size_t slot = net_->inputs() + first;
        if (rows[first].weights.size() == 1 &&
            starts_[slot] + 1 == starts_[rows[first].weights[0].source]) {
            ++first;
            continue;
        }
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
    section.series[1] = starts_.back();
    for (std::size_t i = 0; i < count; ++i) {
        const DenseRow& row = rows[first + i];
        section.series[i] = starts_[own + i];
        section.biases[i] = row.bias;
        section.tops[i] = row.top;
        for (const auto [source, amount] : row.weights) {
            if (source >= own) {
                section.feedback[i][source - own] = amount;
                continue;
            }
            auto tap = std::ranges::find(section.taps, starts_[source], &Section::Tap::series);
            if (tap == section.taps.end()) tap = section.taps.insert(tap, {starts_[source], {}});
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
    series_.resize(series_end_);
    double* const series = series_.data();
    for (std::size_t i = 0; i < width; ++i)
        copy_strided(inputs + i, width, series + starts_[i], 1, rows);
    for (std::size_t i = 0; i < neurons; ++i) series[starts_[width + i]] = state.code(i);

    const double certain = 1 - net.rows.doubt;
    for (const auto& [sections, has_feedback] : stages_) {
        if (has_feedback
                ? !net.kernels.run_feedback(sections.data(), sections.size(), certain, rows, series)
                : !net.kernels.run_forward(sections.front(), certain, rows, series)) {
            return false;
        }
    }

    for (std::size_t i = 0; i < neurons; ++i) state.set_code(i, series[starts_[width + i] + rows]);
    for (std::size_t i = 0; outputs != nullptr && i < net.outputs(); ++i) {
        const std::size_t slot = width + net.plan->net.outputs[i];
        copy_strided(series + starts_[slot] + 1, 1, outputs + i, net.outputs(), rows);
    }
    return true;
}

void DenseStream::run_batch(Doubles& state, double* codes, std::size_t stride, std::size_t rows) {
    const DenseNet& net = *net_;
    const std::size_t neurons = net.rows.neurons.size();
    series_.resize(series_end_);
    const auto at = [&](std::size_t neuron, std::size_t tick) {
        return &series_[starts_[1 + neuron] + tick * batch_lanes];
    };
    for (std::size_t i = 0; i < neurons; ++i)
        std::copy_n(&state[i * batch_lanes], batch_lanes, at(i, 0));
    for (std::size_t done = 0; done < rows; done += batch_ticks) {
        const std::size_t ticks = std::min(batch_ticks, rows - done);
        net.kernels.transpose(codes + done, stride, &series_[starts_[0]], batch_lanes, batch_lanes,
                              ticks);
        bool is_certain = true;
        for (const auto& [sections, has_feedback] : stages_) {
            for (const Section& section : sections) {
                is_certain = is_certain &&
                             net.kernels.run_batch_section(
                                 section, has_feedback, 1 - net.rows.doubt, ticks, series_.data());
            }
        }
        if (is_certain) {
            net.kernels.transpose(at(net.plan->net.outputs[0], 1), batch_lanes, codes + done,
                                  stride, ticks, batch_lanes);
            for (std::size_t i = 0; i < neurons; ++i)
                std::memcpy(at(i, 0), at(i, ticks), batch_lanes * sizeof(double));
            continue;
        }
        DenseState<1> one(net_);
        for (std::size_t lane = 0; lane < batch_lanes; ++lane) {
            for (std::size_t i = 0; i < neurons; ++i) one.set_code(i, at(i, 0)[lane]);
            for (double& code : std::span(codes + lane * stride + done, ticks)) {
                one.tick(&code);
                one.read_outputs(&code);
            }
            for (std::size_t i = 0; i < neurons; ++i) at(i, 0)[lane] = one.code(i);
        }
    }
    for (std::size_t i = 0; i < neurons; ++i)
        std::copy_n(at(i, 0), batch_lanes, &state[i * batch_lanes]);
}

}  // namespace satlin::host
