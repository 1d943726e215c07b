#include "satlin/model/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/error/rounding.hpp"
#include "analysis/error/twins.hpp"
#include "analysis/model/ranges.hpp"
#include "ir/nodes.hpp"
#include "run/model/calibration_data.hpp"
#include "run/model/tested_scalings.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/context.hpp"

namespace satlin::models {
namespace {

using error_bounds::nearest;
using error_bounds::Span;

constexpr Bits least_calibrated_bits = 4;
/// Errors are measured against doubles, which are too coarse to judge a wider net.
constexpr Bits most_calibrated_bits = 48;
/// With this many fraction bits a value has 16, which is what small processors and DSP blocks
/// multiply. Up to here, weights have 16 bits too.
constexpr Bits narrow_bits = 15;
/// Other data may have larger errors, so the fitted data gets only this share of the error, unless
/// that would take more than 16 bits.
constexpr double fitted_share = 0.5;
/// The usual margin is multiplied by this if there is precision to spare.
constexpr double roomy_margin = 8;
/// Before going past 16 bits, the search tries variants of the scalings, each of which rounds
/// differently. It does so only while the error is within this factor of what is allowed.
constexpr double within_reach = 4;
constexpr int usual_variants = 8;
/// After the usual variants it goes on, up to the most, only within this factor.
constexpr double near_miss = 1.5;
constexpr int most_variants = 48;
/// A large model gets fewer variants: together they round at most this many weights.
constexpr double variants_work = 4e5;
/// Weights have at most this many more fraction bits than values.
constexpr Bits weight_guard_bits = 5;
/// The most rows in an input that `search_for_error` tries.
constexpr std::uint64_t longest_search = 256;

/// Puts the weights on a grid of `places`, or on a coarser one if that is what keeps them within
/// `width` bits, sign included. The bias keeps the sum as it is at the sources' means.
void shorten_weights(Form& form, Bits places, Bits width,
                     const std::function<double(Signal)>& mean) {
    Rational largest = scaled(1, -places);
    for (const Term& term : form.terms) {
        if (abs(term.weight) > largest) largest = abs(term.weight);
    }
    Bits own = std::min(places, width - 1 - lowest_bit(power_of_two_above(largest)));
    if (bit_length(scaled(nearest(largest, own), own).get_num()) >= width) --own;
    double moved = 0;
    for (Term& term : form.terms) {
        Rational rounded = nearest(term.weight, own);
        term.weight -= rounded;
        moved += term.weight.get_d() * mean(term.source);
        term.weight = std::move(rounded);
    }
    form.bias = nearest(form.bias + moved, places + 4);
    form.normalise();
}

/// One choice of scalings, and the plans of any width for it.
class Candidates {
public:
    Candidates(const Wiring& plain, const ModelOptions& options, const CalibrationData& data,
               const std::vector<Span>& proved, const Fit& fit) {
        std::vector<Scaling> scalings = tested_scalings(plain.model, data.sums, proved, fit);
        Wiring watched(with_watchers(plain.model, scalings, proved), options);
        watched.place_inputs(plain.ranges);
        scalings.resize(watched.model.units.size());
        base_.made = watched.model_net(scalings);
        base_.made.ports.fits_doubles = true;
        base_.made.budget.error = base_.made.ports.net_error(options.error);
        base_.rows = data.rows;
        const Net& net = base_.made.net;
        auto reference = std::make_shared<error_bounds::FloatGraph>(net, Range{});
        watched.restore_limits(*reference, scalings);
        base_.reference = reference;

        is_value_.assign(computed_nodes(net), true);
        means_.assign(net.slots(), 0);
        for (std::size_t i = 0; i < net.inputs.size(); ++i)
            means_[computed_nodes(net) + i] = plain.inputs[i].to_net(data.means[i]).get_d();
        const std::size_t inputs = net.inputs.size();
        const std::size_t neurons = plain.neurons();
        for (std::size_t i = 0; i < scalings.size(); ++i) {
            is_value_[watched.node_of(i)] = i < proved.size();
            if (i >= proved.size()) continue;
            const std::size_t node = plain.node_of(i);
            const double mean =
                data.means[node < neurons ? data.means.size() - neurons + node : inputs + node];
            const bool is_scaled = plain.model.units[i].kind == UnitKind::sum;
            means_[watched.node_of(i)] = is_scaled ? scalings[i].to_net(mean).get_d() : mean;
        }
        for (std::size_t node = 0; node < computed_nodes(net); ++node) {
            // The mean of a product in the net's units is near that of its operands' means.
            if (operation_of(net, node) == Operation::product) {
                const Let& let = net.lets[node - net.neurons.size()];
                means_[node] = means_[satlin::node_of(net, let.left())] *
                               means_[satlin::node_of(net, let.right())];
            } else if (node < net.neurons.size()) {
                means_[node] = means_[kept_node(net, node).value_or(node)];
            }
        }
    }

    /// The plan in which every value has this many fraction bits, and is rounded to nearest. The
    /// watchers and their flag are truncated to one bit.
    Calibration at(Bits bits) const {
        Calibration tried = base_;
        if (!tried.made.ports.has_declared_grid) {
            for (Input& input : tried.made.net.inputs)
                input.fraction_bits = std::max(bits, input.fraction_bits);
        }
        Net net = tried.made.net;
        const auto mean = [&](Signal signal) { return means_[satlin::node_of(net, signal)]; };
        for (std::size_t node = 0; node < is_value_.size(); ++node) {
            if (operation_of(net, node) == Operation::product) continue;
            shorten_weights(form_of(net, node),
                            bits + (bits <= narrow_bits ? weight_guard_bits : 1),
                            bits <= narrow_bits ? narrow_bits + 1 : max_value_bits, mean);
        }
        for (Neuron& neuron : net.neurons) neuron.init = nearest(neuron.init, bits);
        Plan& plan = tried.plan =
            truncating_plan(std::move(net), bits, tried.made.budget.input_range);
        plan.ticks = tried.made.budget.ticks;
        for (std::size_t node = 0; node < is_value_.size(); ++node) {
            const Bits own = is_value_[node] ? bits : 0;
            const char* const reason = is_value_[node] ? "tested on the data" : "flags saturation";
            if (node < plan.neurons.size()) {
                plan.neurons[node] = {.fraction_bits = own, .reason = reason};
            } else {
                plan.lets[node - plan.neurons.size()] = {own, LowBits::truncated, false, reason};
            }
        }
        error_bounds::round_to_nearest(plan, is_value_);
        for (auto& [let, own] : plan.lets) {
            if (!is_value_[plan.neurons.size() + let]) own.low_bits = LowBits::truncated;
        }
        return tried;
    }

private:
    Calibration base_;
    /// By node: whether it is one of the model's values, and not a watcher or the flag.
    std::vector<bool> is_value_;
    /// By node and then by input: the mean on the data, in the net's units.
    std::vector<double> means_;
};

/// Looks for the narrowest plan that keeps within the error on the fitted data.
class WidthSearch {
public:
    WidthSearch(const Wiring& wiring, const ModelOptions& options, const CalibrationData& data)
        : wiring_(wiring),
          options_(options),
          data_(data),
          allowed_(below(options.error)),
          proved_(interval_sums(wiring)) {
        for (const Unit& unit : wiring.model.units) {
            weights_ += static_cast<double>(unit.form.terms.size());
            // Tables and products are quickest at just 16 bits.
            if (unit.kind != UnitKind::sum) least_bits = narrow_bits;
        }
    }

    /// Nothing if the net saturates.
    std::optional<Calibration> run(double margin) const {
        // At 16 bits, rounding an output of this width takes an eighth of the error.
        const double output_width = std::ldexp(allowed_, narrow_bits - 2);
        const auto with_variant = [&](int variant, double room = 1) {
            report_progress("fitting ranges to the calibration data");
            return Candidates(wiring_, options_, data_, proved_,
                              {room * margin, variant, output_width});
        };
        const Bits first = std::max(least_bits, narrow_bits);
        // Precision that cannot buy fewer bits buys wider ranges, so that new data seldom
        // saturates.
        if (least_bits == first) {
            Calibration roomy = measured(with_variant(0, roomy_margin), first);
            if (2 * roomy.error <= allowed_ * fitted_share) return roomy;
        }
        const Candidates plain = with_variant(0);
        Calibration best = measured(plain, first);
        if (std::isinf(best.error)) return std::nullopt;
        if (best.error <= allowed_ * fitted_share) return narrowed(plain, std::move(best), first);

        const Candidates snug = with_variant(1);
        const int variants =
            std::clamp(static_cast<int>(variants_work / weights_), 1, most_variants);
        for (int variant = 1; first == narrow_bits && variant <= variants; ++variant) {
            Calibration tried = measured(variant == 1 ? snug : with_variant(variant), first);
            if (tried.error < best.error) best = tried;
            if (tried.error > allowed_ * fitted_share && tried.error <= allowed_ * within_reach)
                tried = recentred(std::move(tried));
            if (tried.error < best.error) best = std::move(tried);
            if (variant >= usual_variants &&
                (best.error <= allowed_ || best.error > near_miss * allowed_))
                break;
            if (best.error <= allowed_ * fitted_share || best.error > allowed_ * within_reach)
                break;
        }
        if (first == narrow_bits && best.error <= allowed_) return best;
        for (Bits bits = first; bits < most_calibrated_bits;) {
            bits = std::min(most_calibrated_bits, bits + std::max<Bits>(1, bits_short(best.error)));
            best = measured(snug, bits);
            if (std::isinf(best.error)) return std::nullopt;
            if (best.error <= allowed_ * (bits == most_calibrated_bits ? 1 : fitted_share))
                return best;
        }
        throw UnmetError("no width of up to {} fraction bits keeps within {:.3g} on the data",
                         most_calibrated_bits, allowed_);
    }

    Bits least_bits = least_calibrated_bits;

private:
    Calibration measured(const Candidates& candidates, Bits bits) const {
        return with_error(candidates.at(bits));
    }

    /// Sets the error on the fitted data, which is infinite if the net saturates.
    Calibration with_error(Calibration tried) const {
        const CalibrationData::Measured found = data_.measure(tried, CalibrationData::Part::fitted);
        tried.error = found.saturates ? infinity : found.error;
        return tried;
    }

    /// Takes each output's mean error out of its bias.
    Calibration recentred(Calibration tried) const {
        Net& net = tried.plan.net;
        const std::vector<double> means =
            data_.measure(tried, CalibrationData::Part::fitted).mean_errors;
        for (std::size_t i = 0; i < means.size(); ++i) {
            const std::size_t node = kept_node(net, net.outputs[i]).value_or(net.outputs[i]);
            const LowBits low_bits = node < net.neurons.size()
                                         ? tried.plan.neurons[node].low_bits
                                         : tried.plan.lets.at(node - net.neurons.size()).low_bits;
            if (operation_of(net, node) != Operation::clamp || low_bits == LowBits::zero) continue;
            form_of(net, node).bias -=
                nearest(means[i] / tried.made.ports.outputs[i].scale, narrow_bits + 4);
        }
        return with_error(std::move(tried));
    }

    /// Each bit about halves the error, so few widths need to be tried.
    Bits bits_short(double error) const {
        const double bits = std::ceil(std::log2(error / (allowed_ * fitted_share)));
        return std::lround(std::fmax(-16, std::fmin(bits, 16)));
    }

    Calibration narrowed(const Candidates& candidates, Calibration enough, Bits bits) const {
        for (Bits fewer = std::max(least_bits, bits + bits_short(enough.error)); fewer < bits;
             ++fewer) {
            Calibration tried = measured(candidates, fewer);
            if (tried.error <= allowed_ * fitted_share) return tried;
        }
        return enough;
    }

    const Wiring& wiring_;
    const ModelOptions& options_;
    const CalibrationData& data_;
    double allowed_;
    std::vector<Span> proved_;
    double weights_ = 1;
};

}  // namespace
}  // namespace satlin::models

namespace satlin {

// If n independent sequences are all within an error, then with confidence 1 - risk at least a
// share risk^(1/n) of their source is. Each look at the held-out data is another chance to be
// misled, so each takes half of the risk that is left.
Calibration calibrate(const Model& source, SignalReader& reader, const ModelOptions& options) {
    using namespace models;
    Wiring wiring(source, options);
    const CalibrationData data(reader, wiring,
                               options.input_range || !options.input_ranges.empty());
    WidthSearch search(wiring, options, data);
    double risk = 1 - held_out_confidence;
    for (double margin = Fit{}.margin; margin < 0x1p20;) {
        std::optional<Calibration> found = search.run(margin);
        const auto held = found ? data.measure(*found, CalibrationData::Part::held_out)
                                : CalibrationData::Measured{{}, true};
        if (found) risk /= 2;
        if (!found || held.saturates) {
            margin *= 4;
        } else if (held.error > options.error) {
            search.least_bits =
                found->plan.neurons[found->plan.net.outputs.front()].fraction_bits + 1;
            if (search.least_bits > most_calibrated_bits) break;
        } else {
            found->held_out = static_cast<const HeldOut&>(held);
            if (held.sequences > 0)
                found->held_out.coverage = std::pow(risk, 1 / static_cast<double>(held.sequences));
            found->error = std::max(found->error, held.error);
            return std::move(*found);
        }
    }
    throw UnmetError("no ranges and widths were found that hold on the held-out data");
}

FoundError search_for_error(const Calibration& calibration) {
    const Plan& plan = calibration.plan;
    const ModelPorts& ports = calibration.made.ports;
    const error_bounds::FloatGraph& model = *calibration.reference;
    std::vector<std::size_t> targets(plan.net.outputs.size() - 1);
    std::iota(targets.begin(), targets.end(), 0);
    const std::size_t length = std::min<std::uint64_t>(
        plan.ticks.value_or(for_ever),
        std::max<std::uint64_t>(models::longest_search, ports.first_output_tick()));
    HostEngine engine(plan);
    FoundError worst{.output_errors = std::vector<double>(targets.size())};
    for (const InputSequence& signal :
         error_bounds::bad_inputs({model, lower(plan)}, plan, targets, length,
                                  {.first_tick = ports.first_output_tick()})) {
        engine.reset();
        std::vector<double> values = model.initial_values();
        for (const std::vector<Rational>& row : signal) {
            std::ranges::transform(row, values.begin(), &Rational::get_d);
            model.evaluate(values);
            model.advance(values, values);
            engine.set_inputs(row);
            engine.run(1);
            if (engine.ticks() < std::min<std::uint64_t>(ports.first_output_tick(), length))
                continue;
            for (const std::size_t i : targets) {
                const std::size_t neuron = plan.net.outputs[i];
                const double error =
                    std::abs(engine.value(neuron).get_d() - values[model.inputs + neuron]) *
                    ports.outputs[i].scale.get_d();
                worst.output_errors[i] = std::max(worst.output_errors[i], error);
                if (error <= worst.error) continue;
                worst.error = error;
                worst.is_flagged = engine.value(plan.net.outputs.back()) != 0;
                if (worst.inputs != signal) worst.inputs = signal;
            }
        }
    }
    return worst;
}

}  // namespace satlin
