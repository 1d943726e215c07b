// The proved error bounds, beside the errors that runs show.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/float_engine.hpp"
#include "report/sections.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/model/calibrate.hpp"

namespace satlin::page {
namespace {

/// The reference steps in rationals, so it follows only the start of a long run.
constexpr std::uint64_t most_compared_ticks = 1000;
constexpr std::uint64_t weights_applied = 600'000;
/// A rounded net's reference keeps this many more places, so that its numbers stay short.
constexpr Bits reference_extra_bits = 200;

/// A calibrated net is compared with its model in doubles, for up to this many values.
constexpr std::uint64_t values_compared = 1'000'000;

/// The plan's weights, with every neuron rounded to nearest at `bits` in place of its own width.
Plan with_uniform_bits(const Plan& plan, Bits bits) {
    Net net = plan.net;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const NeuronPlan& own = plan.neurons[i];
        Rational& bias = net.neurons[i].form.bias;
        if (own.low_bits == LowBits::truncated) bias -= scaled(1, -own.fraction_bits - 1);
        bias += scaled(1, -bits - 1);
    }
    return truncating_plan(std::move(net), bits, plan.input_range);
}

class Comparison {
public:
    Comparison(const Study& study, Engine& engine)
        : study_(study),
          plan_(study.plan),
          ports_(study.ports()),
          engine_(engine),
          source_(study.subject.net),
          watched_(study.outputs()) {
        source_.inputs = plan_.net.inputs;
        if (plan_.exact || watched_.empty()) {
            watched_.resize(source_.neurons.size());
            std::iota(watched_.begin(), watched_.end(), 0);
            ports_.outputs.assign(watched_.size(), {});
        }
        reference_ = reference(study.recording);
    }

    Accuracy accuracy() && {
        const Differences run = compare(study_.recording, reference_, "This run", "measured");
        const std::vector<Rational>& observed = run.largest;
        json errors{{"ticks", reference_.size() - 1},
                    {"observed", std::ranges::max(observed).get_d()},
                    {"observedAt", run.worst_time}};
        if (plan_.exact) return {errors, {}, std::ranges::max(observed) > 0};
        if (study_.calibration() != nullptr) errors["saturated"] = saturated_rows();
        const std::vector<Rational> bounds = proved_bounds();
        const std::vector<Rational> found = search();
        bool breaks_bound = false;
        for (std::size_t i = 0; i < watched_.size(); ++i) {
            json row{{"name", source_.neurons[watched_[i]].name},
                     {"observed", observed[i].get_d()}};
            if (!found.empty()) row["found"] = found[i].get_d();
            if (!bounds.empty()) {
                row["bound"] = rounded_up(study_.guarantee.outputs[i].bound);
                breaks_bound = breaks_bound || observed[i] > bounds[i] + slack(i) ||
                               (!found.empty() && found[i] > bounds[i]);
            }
            errors["outputs"].push_back(row);
        }
        if (!bounds.empty()) add_bound_line(rounded_up(study_.guarantee.bound.value_or(0)));
        errors["chart"] = chart_;
        return {errors, bits_needed(), breaks_bound, run.by_time};
    }

private:
    /// In the user's units.
    struct Differences {
        /// By output.
        std::vector<Rational> largest;
        std::uint64_t worst_time = 0;
        std::vector<std::vector<double>> by_time;
    };

    Trace reference(const Recording& recording) const {
        // A calibrated net saturates where its model does not, and that is part of its error.
        if (const Calibration* calibration = study_.calibration()) {
            FloatEngine model(*calibration->reference);
            return trace_of(model, recording, study_.model, watched_,
                            values_compared / (source_.inputs.size() + watched_.size()),
                            study_.measuring_time());
        }
        const std::uint64_t affordable =
            weights_applied / (count_weights(source_) + source_.slots());
        ExactEngine exact(source_, plan_.exact ? std::nullopt
                                               : std::optional(widest_fraction_bits(plan_) +
                                                               reference_extra_bits));
        return trace_of(exact, recording, study_.model, watched_,
                        std::clamp<std::uint64_t>(affordable, 1, most_compared_ticks),
                        study_.measuring_time());
    }

    std::size_t saturated_rows() const {
        const Trace flags = trace_of(engine_, study_.recording, study_.model,
                                     {plan_.net.outputs.back()}, values_compared);
        return std::ranges::count_if(
            flags, [](const Moment& now) { return now.has_result && now.values[0] != 0; });
    }

    /// Far more than the reference's own error, and far less than any of the plan's.
    Rational slack(std::size_t output) const {
        return scaled(ports_.outputs[output].scale,
                      -widest_fraction_bits(plan_) - reference_extra_bits / 2);
    }

    /// Also charts the largest error at each of the first ticks.
    Differences compare(const Recording& recording, const Trace& expected, const std::string& name,
                        const std::string& kind) {
        const Trace actual =
            trace_of(engine_, recording, study_.model, watched_, expected.size() - 1);
        Differences found{State(watched_.size())};
        Series& series = chart_.series.emplace_back(Series{name, kind});
        double worst = 0;
        for (std::size_t time = 0; time < expected.size(); ++time) {
            std::vector<double>& errors = found.by_time.emplace_back(watched_.size());
            if (!actual[time].has_result) continue;
            double largest = 0;
            for (std::size_t i = 0; i < watched_.size(); ++i) {
                if (expected[time].values[i] == actual[time].values[i]) continue;
                const Rational error =
                    (actual[time].values[i] - expected[time].values[i]) * ports_.outputs[i].scale;
                if (!plan_.exact && abs(error) <= slack(i)) continue;
                errors[i] = error.get_d();
                found.largest[i] = std::max<Rational>(found.largest[i], abs(error));
                largest = std::max(largest, std::abs(errors[i]));
            }
            if (largest > std::exchange(worst, std::max(worst, largest))) found.worst_time = time;
            if (series.points.size() <= most_compared_ticks)
                series.points.emplace_back(time, largest);
        }
        return found;
    }

    /// In the user's units, like the other errors.
    std::vector<Rational> in_user_units(std::vector<Rational> errors) const {
        errors.resize(watched_.size());
        for (std::size_t i = 0; i < errors.size(); ++i) errors[i] *= ports_.outputs[i].scale;
        return errors;
    }

    bool has_bounds() const {
        return study_.guarantee.bound && plan_.output_errors.size() == watched_.size();
    }

    std::vector<Rational> proved_bounds() const {
        return has_bounds() ? in_user_units(plan_.output_errors) : std::vector<Rational>{};
    }

    std::vector<Rational> search() {
        if (study_.calibration() != nullptr) {
            const auto& errors = study_.subject.program->calibration_search()->output_errors;
            return {errors.begin(), errors.end()};
        }
        if (!has_bounds() || source_.inputs.empty() || source_.outputs.empty()) return {};
        const MeasuredError found =
            find_worst_input(study_.subject.net, plan_, {.first_tick = ports_.first_output_tick()});
        const Recording recording = recording_of(found.inputs);
        compare(recording, reference(recording), "Worst input found", "searched");
        return in_user_units(found.output_errors);
    }

    void add_bound_line(double bound) {
        double end = 1;
        for (const Series& series : chart_.series) {
            if (!series.points.empty()) end = std::max(end, series.points.back().first);
        }
        chart_.series.insert(chart_.series.begin(),
                             {"Proved bound", "proved", {{0, bound}, {end, bound}}});
    }

    /// For how many of the compared times these bits keep every output within the error allowed.
    std::size_t times_within_error(Bits bits, const Rational& allowed, std::size_t most) const {
        HostEngine engine(with_uniform_bits(plan_, bits));
        Playback playback(study_.recording, engine);
        for (std::size_t time = 0; time < most; ++time) {
            playback.run_to(time);
            for (std::size_t i = 0; i < watched_.size() && reference_[time].has_result; ++i) {
                if (abs(engine.value(watched_[i]) - reference_[time].values[i]) > allowed)
                    return time;
            }
        }
        return most;
    }

    /// The fewest bits from which all larger numbers do as well, up to a few above the plan's.
    std::map<std::uint64_t, Bits> bits_needed() const {
        std::map<std::uint64_t, Bits> needed;
        const std::optional<Rational>& allowed = study_.subject.budget.error;
        if (!allowed) return needed;
        const CheckLimits limits = study_.measuring_time();
        std::size_t times = std::min<std::uint64_t>(reference_.size(),
                                                    plan_.ticks.value_or(most_compared_ticks) + 1);
        for (Bits bits = widest_fraction_bits(plan_) + 4; bits >= 0 && times > 1; --bits) {
            if (limits.expired()) return {};
            times = times_within_error(bits, *allowed, times);
            for (std::size_t time = 1; time < times; ++time) {
                if (reference_[time].has_result) needed[time] = bits;
            }
        }
        return needed;
    }

    const Study& study_;
    const Plan& plan_;
    ModelPorts ports_;
    Engine& engine_;
    Net source_;
    /// The outputs of a rounded net, and otherwise every neuron.
    std::vector<std::size_t> watched_;
    Trace reference_;
    Chart chart_{"Largest error of an output", "tick", "error"};
};

}  // namespace

Accuracy errors_section(const Study& study, Engine& engine) {
    return Comparison(study, engine).accuracy();
}

}  // namespace satlin::page
