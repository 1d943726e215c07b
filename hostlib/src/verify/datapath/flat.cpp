#include "verify/datapath/flat.hpp"

#include <algorithm>

#include "analysis/growth.hpp"
#include "analysis/value_sets.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "verify/datapath/read_back.hpp"

namespace satlin::checking {
namespace {

/// A signal's range in every state, and the most fraction bits that it can have.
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

Extent extent_of(const Net& net, const Let& let, const Sum& sum,
                 const std::vector<Extent>& signals) {
    if (!let.has_operands()) return extent_of(net, let.form, signals);
    const Extent& left = signals[net.slot(let.left())];
    const Extent& right = signals[net.slot(let.right())];
    return {range_of(let.operation, left.range, right.range, right.places),
            let.operation == Operation::product    ? left.places + right.places
            : let.operation == Operation::quotient ? sum.format.fraction
                                                   : std::min(left.places, right.places)};
}

Extent extent_of(const Net& net, const Neuron& neuron, const Sum&,
                 const std::vector<Extent>& signals) {
    return extent_of(net, neuron.form, signals);
}

/// What a let's readers see, given its total. Throws unless it fits.
Extent result_of(const Let& let, const Sum& sum, const Extent& total, bool must_be_exact) {
    if (!has_own_result(sum)) return total;
    const Bits places = sum.result.fraction;
    if (must_be_exact && (sum.table || total.places > places))
        throw Gap("'{}' can drop a bit", let.name);
    if (let.is_activation()) return {{0, 1}, places};
    const Rational half = scaled(1, -places - 1);
    const Range range{rounded_down(total.range.low + half, places),
                      rounded_down(total.range.high + half, places)};
    if (!fits(sum.format, total.range.high + half) || !fits(sum.result, range.low) ||
        !fits(sum.result, range.high)) {
        throw Gap("the rounding of '{}' can overflow", let.name);
    }
    return {range, places};
}

/// The extent of each neuron's sum, given the neurons' ranges. Throws unless all sums fit.
std::vector<Extent> fitted_sums(const Net& net, const Datapath& datapath,
                                const std::vector<Range>& ranges) {
    std::vector<Extent> signals;
    signals.reserve(net.slots());
    for (const Input& input : datapath.net().inputs) {
        signals.push_back({input_range_of(input, datapath.plan->input_range), input.fraction_bits});
    }
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        signals.push_back({ranges[i], datapath.registers[i].format.fraction});
    }
    const auto fitted = [&](const auto& owner, const Sum& sum) {
        Extent extent = extent_of(net, owner, sum, signals);
        if (!fits(sum.format, extent.range.low) || !fits(sum.format, extent.range.high)) {
            throw Gap("the sum of '{}' can overflow", owner.name);
        }
        return extent;
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const Sum& sum = datapath.lets[i];
        signals.push_back(
            result_of(net.lets[i], sum, fitted(net.lets[i], sum), datapath.plan->exact));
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

void require_remainders(const Datapath& datapath, LowBits wanted) {
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) {
        const Sum& let = datapath.lets[i];
        if (let.operation != Operation::quotient) continue;
        const bool is_cut_right = wanted == LowBits::checked ||
                                  let.format.fraction == datapath.plan->lets.at(i).fraction_bits;
        if (let.low_bits == wanted && is_cut_right) continue;
        throw Gap("'{}' does not treat its remainder as the plan says",
                  datapath.net().lets[i].name);
    }
}

/// Each clamp, curve and product has the plan's width, and each table is its function's.
void require_planned_lets(const Datapath& datapath) {
    const Plan& plan = *datapath.plan;
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) {
        const Sum& let = datapath.lets[i];
        const auto planned = plan.lets.find(i);
        Bits wanted =
            planned == plan.lets.end() ? let.format.fraction : planned->second.fraction_bits;
        if (let.operation == Operation::product) wanted = std::min(wanted, let.format.fraction);
        if (let.result.fraction != wanted)
            throw Gap("'{}' is not rounded as the plan says", plan.net.lets[i].name);
    }
    const auto fields = [](const CurveTable& table) {
        return std::tie(table.argument_bits, table.offset_bits, table.guard_bits, table.degree,
                        table.first_segment, table.segments, table.coefficients);
    };
    for (const CurveTable* table : tables_of(datapath)) {
        if (fields(*table) != fields(CurveTable(table->curve, table->fraction)))
            throw Gap("a table is not that of the {}", to_string(table->curve.function));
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
    // For a higher-order net, no number of ticks is promised before it runs out of space.
    const std::vector<GrowthBound> growth = net.is_first_order()
                                                ? bound_growth(net, ticks, ceilings)
                                                : std::vector<GrowthBound>(values.size());
    require_remainders(datapath, LowBits::checked);
    bool may_refuse = has_quotient(datapath);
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
    require_remainders(datapath, LowBits::truncated);
    require_planned_lets(datapath);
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
