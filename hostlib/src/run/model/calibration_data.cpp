#include "run/model/calibration_data.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "frontend/text/number_text.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/support/context.hpp"

namespace satlin::models {
namespace {

using error_bounds::Span;

/// With fewer, whole sequences are too dear to hold out.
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
                "column parts them{}",
                to_string(last_row), *wiring.steps, is_whole ? std::to_string(length) : "more",
                wiring.model.needs_all_steps ? "" : ", and `ticks` allows other lengths");
        }
    };
    // GCC 12 at -O2 destroys the row by its old address if `next` moves it and then throws.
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
    // Pixels and sound keep to these, however little of them some channel happens to use.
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

void CalibrationData::observe(const Wiring& wiring) {
    const Model& model = wiring.model;
    const error_bounds::FloatGraph graph = wiring.float_graph();
    std::vector<Span> seen(graph.slots(), {infinity, -infinity});
    means.resize(graph.slots());
    error_bounds::Numbers all_sums(graph.slots());
    double fitted_steps = 0;
    std::uint64_t done = 0;
    for (Sequence& sequence : sequences_) {
        const std::size_t length = sequence.samples.size() / width_;
        error_bounds::Numbers values = graph.initial_values();
        for (std::size_t step = 0; step < length + model.delay; ++step) {
            if (step < length)
                std::copy_n(&sequence.samples[step * width_], width_, values.begin());
            graph.evaluate(values, &all_sums);
            const bool is_fitted = step < sequence.fitted_rows || sequence.fitted_rows == length;
            for (std::size_t slot = 0; is_fitted && slot < values.size(); ++slot) {
                seen[slot] = joined(seen[slot], {all_sums[slot], all_sums[slot]});
                means[slot] += values[slot];
            }
            fitted_steps += is_fitted ? 1 : 0;
            const std::size_t row = step - model.delay;
            const bool counts =
                model.one_result
                    ? row + 1 == length
                    : row >= model.first_row && (row - model.first_row) % model.row_stride == 0;
            for (std::size_t i = 0; step >= model.delay && counts && i < model.outputs.size();
                 ++i) {
                const Unit& unit = model.units[model.outputs[i]];
                const double value = values[graph.slot_of(wiring.node_of(model.outputs[i]))];
                sequence.outputs.push_back(unit.kind == UnitKind::tanh ? 2 * value - 1 : value);
                if (row < sequence.fitted_rows) ++sequence.fitted_outputs;
            }
            graph.advance(values, values);
            if (++done % 1024 == 0) report_progress("rows of data", done, rows);
        }
    }
    for (double& mean : means) mean /= fitted_steps;
    if (!std::ranges::all_of(means, [](double mean) { return std::abs(mean) < 0x1p400; }))
        throw UnmetError("the model's values grow past 2^400 on the data");
    if (sequences_.size() < least_sequences) observe_louder(graph, seen);
    for (std::size_t i = 0; i < model.units.size(); ++i)
        sums.push_back(seen[graph.slot_of(wiring.node_of(i))]);
}

/// One recording says little of the next, whose peaks may be a little higher.
void CalibrationData::observe_louder(const error_bounds::FloatGraph& graph,
                                     std::vector<Span>& seen) const {
    error_bounds::Numbers all_sums(graph.slots());
    for (const Sequence& sequence : sequences_) {
        error_bounds::Numbers values = graph.initial_values();
        for (std::size_t row = 0; row < sequence.fitted_rows; ++row) {
            for (std::size_t i = 0; i < width_; ++i) {
                const double sample =
                    means[i] + louder * (sequence.samples[row * width_ + i] - means[i]);
                values[i] = std::clamp(sample, graph.start[i].low, graph.start[i].high);
            }
            graph.evaluate(values, &all_sums);
            for (std::size_t slot = 0; slot < seen.size(); ++slot) {
                if (std::abs(all_sums[slot]) < 0x1p400)
                    seen[slot] = joined(seen[slot], {all_sums[slot], all_sums[slot]});
            }
            graph.advance(values, values);
        }
    }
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
        report_progress("rows of data", found.rows, rows);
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
