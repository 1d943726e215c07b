#include "check/datapath/flat.hpp"

#include <algorithm>

#include "check/datapath/read_back.hpp"
#include "precision/growth.hpp"
#include "satlin/precision/value_sets.hpp"

namespace satlin::checking {
namespace {

/// What is known of a signal in every state.
struct Extent {
    Range range;
    Bits places = 0;
};

Extent extent_of(const Net& net, const Form& form, const std::vector<Extent>& signals) {
    Extent sum{{form.bias, form.bias}, fraction_bits(form.bias)};
    for (const auto& [source, weight] : form.terms) {
        const auto& [range, places] = signals[net.slot(source)];
        const Rational at_low = weight * range.low;
        const Rational at_high = weight * range.high;
        sum.range.low += std::min(at_low, at_high);
        sum.range.high += std::max(at_low, at_high);
        sum.places = std::max(sum.places, places - lowest_bit(weight));
    }
    return sum;
}

/// The extent of each neuron's sum, given the neurons' ranges. Throws unless all sums fit.
std::vector<Extent> fitted_sums(const Net& net, const Datapath& datapath,
                                const std::vector<Range>& ranges) {
    std::vector<Extent> signals;
    signals.reserve(net.slots());
    for (const Format& input : datapath.inputs) {
        signals.push_back({datapath.plan->input_range, input.fraction});
    }
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        signals.push_back({ranges[i], datapath.registers[i].format.fraction});
    }
    const auto fitted = [&](const auto& owner, const Sum& sum) {
        Extent extent = extent_of(net, owner.form, signals);
        if (!fits(sum.format, extent.range.low) || !fits(sum.format, extent.range.high)) {
            throw Gap("the sum of '{}' can overflow", owner.name);
        }
        return extent;
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        signals.push_back(fitted(net.lets[i], datapath.lets[i]));
    }
    std::vector<Extent> sums;
    sums.reserve(ranges.size());
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        sums.push_back(fitted(net.neurons[i], datapath.registers[i].sum));
    }
    return sums;
}

void require_weights_of(const Net& net, const Datapath& datapath) {
    if (!datapath.tails.empty()) throw Gap("it has a tail, but the net has no proved stack");
    const Net lowered = read_back(datapath);
    if (!have_same_forms(net, lowered) || net.initial_state() != lowered.initial_state()) {
        throw Gap("its multipliers, shifts or reset values are not the net's");
    }
}

}  // namespace

bool prove_exact(const Net& net, const Datapath& datapath, std::uint64_t ticks) {
    require_weights_of(net, datapath);
    const std::vector<NeuronValues> values = value_sets(net, datapath.plan->input_range);
    std::vector<Range> ranges;
    std::vector<Bits> ceilings;
    for (const NeuronValues& neuron : values) {
        ranges.push_back(neuron.range);
        ceilings.push_back(neuron.fraction_bits.value_or(no_ceiling));
    }
    const std::vector<Extent> sums = fitted_sums(net, datapath, ranges);
    const std::vector<GrowthBound> growth = bound_growth(net, ticks, ceilings);
    bool may_refuse = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        const std::string& name = net.neurons[i].name;
        const bool stays_below_one = top_exponent(neuron.format) == 0 && !values[i].reaches_one;
        if (!stays_below_one && !fits(neuron.format, ranges[i].high)) {
            throw Gap("'{}' is too narrow for its value", name);
        }
        if (std::min(sums[i].places, ceilings[i]) <= neuron.format.fraction) continue;
        if (neuron.low_bits != LowBits::checked) throw Gap("'{}' can drop a bit", name);
        if (growth[i].bits > neuron.format.fraction)
            throw Gap("'{}' can run out of space early", name);
        may_refuse = true;
    }
    return may_refuse;
}

void prove_truncated(const Datapath& datapath) {
    const Plan& plan = *datapath.plan;
    require_weights_of(plan.net, datapath);
    fitted_sums(plan.net, datapath, std::vector<Range>(plan.neurons.size()));
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        if (neuron.format.fraction != plan.neurons[i].fraction_bits ||
            neuron.format.width < plan.neurons[i].bits() || neuron.low_bits == LowBits::checked) {
            throw Gap("'{}' is not cut as the plan says", plan.net.neurons[i].name);
        }
    }
}

}  // namespace satlin::checking
