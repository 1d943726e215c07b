#include "run/model/calibration_data.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "frontend/text/number_text.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/support/context.hpp"

namespace satlin::models {
namespace {

using error_bounds::Span;

/// With fewer sequences than this, none can be spared whole, and the end of each is held out.
constexpr std::size_t least_sequences = 8;
constexpr std::size_t least_rows_to_split = 64;
constexpr double louder = 1.25;
/// Data that fills less of a customary range gets a range of its own.
constexpr int least_fill = 16;

double as_double(const Sample& sample) {
    if (const auto* decimal = std::get_if<ShortDecimal>(&sample)) {
        return static_cast<double>(decimal->digits) / static_cast<double>(decimal->unit) *
               (decimal->is_negative ? -1 : 1);
    }
    return std::holds_alternative<double>(sample) ? std::get<double>(sample)
                                                  : std::get<Rational>(sample).get_d();
}

/// The span with half of its width more on each side, out to ends that are short in binary.
Range with_room(const Span& seen, double least_width) {
    const double width = std::max(seen.high - seen.low, least_width);
    const Bits places = 3 - lowest_bit(power_of_two_above(width));
    return {rounded_down(seen.low - width / 2, places),
            -rounded_down(-seen.high - width / 2, places)};
}

/// One value for each sequence of a batch.
using Lanes = Eigen::Array<double, 8, 1>;

/// As FloatGraph::evaluate, for the first `count` lanes. Sharing each weight among the lanes makes
/// this several times as quick.
void evaluate(const error_bounds::FloatGraph& graph, int count, std::vector<Lanes>& values,
              std::vector<Lanes>& sums) {
    for (std::size_t slot = graph.first_node(); slot < graph.slots(); ++slot) {
        const error_bounds::FloatGraph::Node& node = graph.at(slot);
        Lanes sum = Lanes::Constant(node.row.bias);
        if (node.operation == Operation::product) {
            sum = values[node.left()] * values[node.right()];
        } else {
            for (const auto& [source, weight] : node.row.entries) sum += weight * values[source];
        }
        sums[slot] = sum;
        for (int i = 0; i < count; ++i) values[slot][i] = node.activated(sums[slot][i]);
    }
}

/// Whether the model's outputs at this step of a sequence are results.
bool gives_outputs(const Model& model, std::size_t step, std::size_t length) {
    if (step < model.delay) return false;
    const std::size_t row = step - model.delay;
    if (model.one_result) return row + 1 == length;
    return row >= model.first_row && (row - model.first_row) % model.row_stride == 0;
}

}  // namespace

CalibrationData::CalibrationData(SignalReader& reader, Wiring& wiring, bool has_ranges)
    : width_(wiring.model.inputs.size()) {
    read(reader, wiring, has_ranges);
    if (!has_ranges) wiring.place_inputs(ranges_seen(wiring.model.usual_range));
    hold_out(wiring.model.one_result);
    observe(wiring);
}

void CalibrationData::read(SignalReader& reader, const Wiring& wiring, bool has_ranges) {
    std::vector<Span> allowed(width_);
    std::ranges::transform(wiring.ranges, allowed.begin(), error_bounds::span_of);
    Position last_row;
    const auto check_length = [&](bool is_whole) {
        const std::size_t length = sequences_.back().samples.size() / width_;
        const bool is_short = is_whole && wiring.fixed_length && wiring.model.one_result;
        if (wiring.steps && (length > wiring.steps || (is_short && length < wiring.steps))) {
            throw InputError(
                "{}: the model takes sequences of {} rows, and this one has {}; a 'sequence' "
                "column separates them{}",
                to_string(last_row), *wiring.steps, is_whole ? std::to_string(length) : "more",
                wiring.model.needs_all_steps ? "" : ", and `ticks` allows other lengths");
        }
    };
    // The row has its size from the start, because GCC 12's -fgcse loads the address that its
    // destructor frees before `next`, which may reallocate the row and then throw.
    for (SampleRow row{.samples = std::vector<Sample>(width_)}; reader.next(row); ++rows) {
        if (row.starts_sequence && rows > 0) check_length(true);
        if (row.starts_sequence) sequences_.emplace_back();
        last_row = reader.position();
        for (std::size_t i = 0; i < width_; ++i) {
            const double sample = as_double(row.samples[i]);
            const auto [low, high] = has_ranges ? allowed[i] : Span{-0x1p200, 0x1p200};
            if (!(low <= sample && sample <= high)) {
                throw InputError("{}: input '{}' is {}, outside its range {}:{}",
                                 to_string(last_row), wiring.model.inputs[i], sample, low, high);
            }
            // The double for an end of the range may lie just outside it.
            const Range& range = wiring.ranges[i];
            const bool is_end = has_ranges && (sample == low || sample == high);
            sequences_.back().samples.push_back(!is_end         ? sample
                                                : sample == low ? above(range.low)
                                                                : below(range.high));
        }
        check_length(false);
    }
    if (rows == 0)
        throw InputError("{}: there are no rows to calibrate on", reader.position().file);
    check_length(true);
}

std::vector<Range> CalibrationData::ranges_seen(const Range& usual) const {
    std::vector<Span> seen(width_, {infinity, -infinity});
    for (const Sequence& sequence : sequences_) {
        for (std::size_t i = 0; i < sequence.samples.size(); ++i)
            seen[i % width_] = joined(seen[i % width_], {sequence.samples[i], sequence.samples[i]});
    }
    const Span all = std::reduce(seen.begin(), seen.end(), seen.front(), error_bounds::joined);
    // Pixels and sound keep to these ranges, even if some channel uses little of them in the data.
    for (const Range& customary : {usual, Range{-1, 1}}) {
        if (customary.contains(all.low) && customary.contains(all.high) &&
            least_fill * (all.high - all.low) >= customary.high - customary.low)
            return std::vector(width_, customary);
    }
    std::vector<Range> ranges;
    for (const Span& span : seen) {
        const double if_constant = all.magnitude() > 0 ? all.magnitude() : 1;
        ranges.push_back(with_room(span, span.high > span.low ? 0 : if_constant));
    }
    return ranges;
}

void CalibrationData::hold_out(bool one_result) {
    // Files are often sorted by class, so the choice is a seeded draw.
    std::mt19937 random(1);
    std::size_t wanted = sequences_.size() >= least_sequences ? sequences_.size() / 4 : 0;
    const bool splits_each = wanted == 0 && !one_result;
    for (std::size_t i = 0; i < sequences_.size(); ++i) {
        const std::size_t length = sequences_[i].samples.size() / width_;
        const bool is_held = random() % (sequences_.size() - i) < wanted;
        wanted -= is_held ? 1 : 0;
        sequences_[i].fitted_rows =
            is_held ? 0 : length - (splits_each && length >= least_rows_to_split ? length / 4 : 0);
    }
}

/// One recording says little of the next, whose peaks may be a little higher.
std::vector<CalibrationData::Sequence> CalibrationData::louder_copies(
    const std::vector<Span>& ranges) const {
    std::vector<Sequence> copies;
    for (const Sequence& sequence : sequences_) {
        Sequence& copy = copies.emplace_back(Sequence{
            .samples = sequence.samples, .fitted_rows = sequence.fitted_rows, .is_copy = true});
        copy.samples.resize(copy.fitted_rows * width_);
        Eigen::Map<Eigen::ArrayXXd> inputs(copy.samples.data(), static_cast<Eigen::Index>(width_),
                                           static_cast<Eigen::Index>(copy.fitted_rows));
        for (Eigen::Index i = 0; i < inputs.rows(); ++i) {
            const double mean = inputs.row(i).mean();
            inputs.row(i) =
                (mean + louder * (inputs.row(i) - mean)).max(ranges[i].low).min(ranges[i].high);
        }
    }
    return copies;
}

void CalibrationData::observe(const Wiring& wiring) {
    const error_bounds::FloatGraph graph = wiring.float_graph();
    if (sequences_.size() < least_sequences)
        std::ranges::move(louder_copies(graph.start), std::back_inserter(sequences_));
    std::vector<Span> seen(graph.slots(), {infinity, -infinity});
    means.resize(graph.slots());
    double fitted_steps = 0;
    for (std::span<Sequence> left = sequences_; !left.empty();) {
        const std::size_t count = std::min<std::size_t>(left.size(), Lanes::SizeAtCompileTime);
        fitted_steps += observe_batch(wiring, graph, left.first(count), seen);
        left = left.subspan(count);
    }
    std::erase_if(sequences_, std::mem_fn(&Sequence::is_copy));
    for (double& mean : means) mean /= fitted_steps;
    if (!std::ranges::all_of(means, [](double mean) { return std::abs(mean) < 0x1p400; }))
        throw UnmetError("the model's values grow past 2^400 on the data");
    for (std::size_t i = 0; i < wiring.model.units.size(); ++i)
        sums.push_back(seen[graph.slot_of(wiring.node_of(i))]);
}

double CalibrationData::observe_batch(const Wiring& wiring, const error_bounds::FloatGraph& graph,
                                      std::span<Sequence> batch, std::vector<Span>& seen) {
    const Model& model = wiring.model;
    std::vector<Lanes> values, all_sums(graph.slots(), Lanes::Zero());
    for (const double value : graph.initial_values()) values.emplace_back(Lanes::Constant(value));
    std::size_t longest = 0;
    for (const Sequence& each : batch) longest = std::max(longest, each.samples.size() / width_);
    const int count = static_cast<int>(batch.size());
    double fitted_steps = 0;
    for (std::size_t step = 0; step < longest + model.delay; ++step) {
        if (step % 256 == 0)
            report_progress("calibration sequences run", batch.data() - sequences_.data(),
                            sequences_.size());
        for (int lane = 0; lane < count; ++lane) {
            const std::vector<double>& samples = batch[lane].samples;
            for (std::size_t i = 0; i < width_ && step * width_ < samples.size(); ++i)
                values[i][lane] = samples[step * width_ + i];
        }
        evaluate(graph, count, values, all_sums);
        for (int lane = 0; lane < count; ++lane) {
            Sequence& sequence = batch[lane];
            const std::size_t length = sequence.samples.size() / width_;
            if (step >= length + model.delay) continue;
            const bool is_fitted = step < sequence.fitted_rows || sequence.fitted_rows == length;
            for (std::size_t slot = 0; is_fitted && slot < seen.size(); ++slot) {
                const double sum = all_sums[slot][lane];
                if (sequence.is_copy && !(std::abs(sum) < 0x1p400)) continue;
                seen[slot] = {std::min(seen[slot].low, sum), std::max(seen[slot].high, sum)};
                if (!sequence.is_copy) means[slot] += values[slot][lane];
            }
            if (sequence.is_copy) continue;
            fitted_steps += is_fitted ? 1 : 0;
            if (!gives_outputs(model, step, length)) continue;
            for (const std::size_t output : model.outputs) {
                const double value = values[graph.slot_of(wiring.node_of(output))][lane];
                const bool is_tanh = model.units[output].kind == UnitKind::tanh;
                sequence.outputs.push_back(is_tanh ? 2 * value - 1 : value);
                if (step - model.delay < sequence.fitted_rows) ++sequence.fitted_outputs;
            }
        }
        graph.advance(values, values);
    }
    return fitted_steps;
}

CalibrationData::Measured CalibrationData::measure(const Calibration& tried, Part part) const {
    ModelRunner runner(tried);
    const std::size_t count = runner.outputs() - 1;
    const bool is_held = part == Part::held_out;
    Measured found{{}, false, std::vector<double>(count)};
    double output_rows = 0;
    std::vector<double> results;
    for (const Sequence& sequence : sequences_) {
        const std::size_t length = sequence.samples.size() / width_;
        if (sequence.fitted_rows == (is_held ? length : 0)) continue;
        report_progress("calibration rows tested", found.rows, rows);
        found.rows += is_held ? length - sequence.fitted_rows : sequence.fitted_rows;
        found.sequences += sequence.fitted_rows == 0 ? 1 : 0;
        results.resize(sequence.outputs.size() / count * (count + 1));
        runner.run(sequence.samples, length, results);
        const std::size_t end = is_held ? sequence.outputs.size() : sequence.fitted_outputs;
        for (std::size_t at = is_held ? sequence.fitted_outputs : 0; at < end; at += count) {
            const double* const wanted = &sequence.outputs[at];
            const double* const actual = &results[at / count * (count + 1)];
            ++output_rows;
            for (std::size_t i = 0; i < count; ++i) {
                found.error = std::max(found.error, std::abs(actual[i] - wanted[i]));
                found.mean_errors[i] +=
                    (actual[i] - wanted[i] - found.mean_errors[i]) / output_rows;
            }
            found.saturates |= actual[count] != 0;
            if (std::max_element(actual, actual + count) - actual !=
                std::max_element(wanted, wanted + count) - wanted)
                ++found.changed_decisions;
        }
    }
    return found;
}

}  // namespace satlin::models
