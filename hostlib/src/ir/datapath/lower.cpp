#include <algorithm>
#include <numeric>

#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/tick_graph.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The least n with every value of the range in [-2^n, 2^n).
Bits integer_bits(const Range& range) {
    const Integer low = floor(range.low);
    const Integer high = floor(range.high);
    return std::max(low < 0 ? bit_length(-low - 1) : 0, high > 0 ? bit_length(high) : 0);
}

/// An output's port must have all of its digits, so none of them can go to a tail.
bool outputs_a_stack(const Plan& plan) {
    for (const TickGraph::Stack& stack : plan.graph->stacks) {
        for (const TickGraph::Copy& copy : stack.copies) {
            if (std::ranges::count(plan.net.outputs, copy.neuron) > 0) return true;
        }
    }
    return false;
}

class Lowering {
public:
    explicit Lowering(Plan plan) { datapath_.plan = std::make_shared<const Plan>(std::move(plan)); }

    Datapath run(Layout layout) && {
        const Plan& plan = *datapath_.plan;
        for (const Input& input : plan.net.inputs) {
            datapath_.inputs.push_back({input.fraction_bits + 1, input.fraction_bits});
        }
        // A rounded plan's ranges end with its horizon, but hardware may run on and must not wrap.
        const bool ranges_expire = !plan.exact && plan.ticks;
        for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
            const NeuronPlan& neuron = plan.neurons[i];
            const Bits width = ranges_expire ? neuron.fraction_bits + 1 : neuron.bits();
            datapath_.registers.push_back(
                {{width, neuron.fraction_bits}, {}, neuron.low_bits, plan.net.neurons[i].init});
        }
        if (plan.graph && layout == Layout::windowed && !outputs_a_stack(plan)) {
            for (std::size_t s = 0; s < plan.graph->stacks.size(); ++s) cut_into_window_and_tail(s);
        }
        for (const Let& let : plan.net.lets) {
            if (let.has_operands()) {
                add_operation(let);
            } else if (let.is_activation()) {
                add_activation(let);
            } else {
                let_ranges_.push_back(range_of(let.form));
                Sum sum = sum_of(let.form, 0, integer_bits(let_ranges_.back()));
                sum.result = sum.format;
                datapath_.lets.push_back(std::move(sum));
            }
        }
        for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
            add_sum(datapath_.registers[i], plan.net.neurons[i].form);
        }
        return std::move(datapath_);
    }

private:
    void cut_into_window_and_tail(std::size_t index) {
        const Plan& plan = *datapath_.plan;
        const TickGraph::Stack& stack = plan.graph->stacks[index];
        if (plan.cells <= stack.window) return;

        const std::uint32_t used_bits =
            std::accumulate(stack.symbols.begin(), stack.symbols.end(), 0U, std::bit_or());
        Tail tail{plan.net.stacks[index].name, stack.digit_bits,
                  used_bits == 0 ? 0 : lowest_bit(used_bits), plan.cells - stack.window};
        if (stack.init.size() > stack.window) {
            tail.init.assign(stack.init.begin() + stack.window, stack.init.end());
        }
        for (const TickGraph::Copy& copy : stack.copies) {
            Register& target = datapath_.registers[copy.neuron];
            const Bits fraction = stack.window * stack.digit_bits + copy.scale;
            const TailMove move = copy.growth == 0  ? TailMove::none
                                  : copy.growth > 0 ? TailMove::spill
                                                    : TailMove::fill;
            target.format = {std::max<Bits>(fraction, 1), fraction};
            target.low_bits = LowBits::zero;
            target.init = rounded_down(target.init, fraction);
            target.copy = {datapath_.tails.size(), move, copy.feeders, copy.restarts,
                           plan.graph->nodes.front().holders[index].neuron == copy.neuron};
        }
        datapath_.tails.push_back(std::move(tail));
    }

    void add_sum(Register& target, const Form& form) const {
        Bits fraction = target.format.fraction;
        if (target.copy && target.copy->move == TailMove::spill) {
            fraction += datapath_.tails[target.copy->tail].digit_bits;
        }
        target.sum = sum_of(form, fraction, std::max<Bits>(integer_bits(range_of(form)), 1));
        if (target.sum.format.fraction == target.format.fraction) target.low_bits = LowBits::zero;
    }

    void add_activation(const Let& let) {
        const Bits fraction = datapath_.plan->lets.at(datapath_.lets.size()).fraction_bits;
        std::shared_ptr<const CurveTable> table;
        if (let.operation == Operation::curve) {
            auto& shared = tables_[{let.curve, fraction}];
            if (!shared) shared = std::make_shared<const CurveTable>(let.curve, fraction);
            table = shared;
        }
        Sum sum = sum_of(let.form, table ? table->argument_bits : fraction,
                         std::max<Bits>(integer_bits(range_of(let.form)), 1));
        sum.operation = let.operation;
        sum.result = {fraction + 1, fraction};
        sum.table = std::move(table);
        let_ranges_.emplace_back();
        datapath_.lets.push_back(std::move(sum));
    }

    /// Rounds the last let, which is a product, if the plan gives it fewer bits than it has.
    void round_product() {
        Sum& product = datapath_.lets.back();
        const auto planned = datapath_.plan->lets.find(datapath_.lets.size() - 1);
        if (planned == datapath_.plan->lets.end()) return;
        const Bits fraction = planned->second.fraction_bits;
        if (fraction >= product.format.fraction) return;
        product.constant = 1;
        product.constant_shift = product.format.fraction - fraction - 1;
        const Rational half = scaled(1, -fraction - 1);
        Range& range = let_ranges_.back();
        range = {rounded_down(range.low + half, fraction),
                 rounded_down(range.high + half, fraction)};
        const Bits whole = integer_bits(range);
        const bool is_signed = range.low < 0;
        product.format.width = 1 + whole + product.format.fraction;
        product.result = {std::max<Bits>(whole + fraction + (is_signed ? 1 : 0), 1), fraction,
                          is_signed};
    }

    void add_operation(const Let& let) {
        const Format left = datapath_.format(let.left());
        const Format right = datapath_.format(let.right());
        Sum sum{.addends = {{let.left(), 1}, {let.right(), 1}}, .operation = let.operation};
        Bits fraction = left.fraction + right.fraction;
        if (let.operation == Operation::bitwise_and) {
            fraction = std::min(left.fraction, right.fraction);
            sum.addends[0].shift = fraction - left.fraction;
            sum.addends[1].shift = fraction - right.fraction;
        } else if (let.operation == Operation::quotient) {
            const LetPlan& quotient = datapath_.plan->lets.at(datapath_.lets.size());
            fraction = quotient.fraction_bits;
            const Bits shift = fraction + right.fraction - left.fraction;
            sum.addends[shift < 0 ? 1 : 0].shift = std::abs(shift);
            // The divider has the remainder anyway, so it is checked even where it is proved zero.
            sum.low_bits =
                quotient.low_bits == LowBits::truncated ? LowBits::truncated : LowBits::checked;
        }
        if (std::max(left.width + right.width, fraction) > max_value_bits) {
            throw LimitError("'{}' could need over {} bits; ask for fewer cells or ticks", let.name,
                             max_value_bits);
        }
        let_ranges_.push_back(satlin::range_of(let.operation, range_of(let.left()),
                                               range_of(let.right()), right.fraction));
        sum.format = {1 + integer_bits(let_ranges_.back()) + fraction, fraction, true};
        sum.result = sum.format;
        datapath_.lets.push_back(std::move(sum));
        if (let.operation == Operation::product) round_product();
    }

    const Range& range_of(Signal signal) const {
        static const Range unit;
        return signal.kind == Signal::Kind::let ? let_ranges_[signal.index] : unit;
    }

    Range range_of(const Form& form) const {
        Range range{form.bias, form.bias};
        for (const auto& [source, weight] : form.terms) {
            const Range& of_source = range_of(source);
            range.low += weight * (weight > 0 ? of_source.low : of_source.high);
            range.high += weight * (weight > 0 ? of_source.high : of_source.low);
        }
        return range;
    }

    Sum sum_of(const Form& form, Bits least_fraction, Bits whole_bits) const {
        Bits fraction = std::max(least_fraction, fraction_bits(form.bias));
        for (const auto& [source, weight] : form.terms) {
            fraction = std::max(fraction, datapath_.format(source).fraction - lowest_bit(weight));
        }
        Sum sum{{1 + whole_bits + fraction, fraction, true},
                form.bias.get_num(),
                fraction - fraction_bits(form.bias)};
        sum.addends.reserve(form.terms.size());
        for (const auto& [source, weight] : form.terms) {
            const Bits exponent = lowest_bit(weight);
            sum.addends.push_back({source, scaled(weight, -exponent).get_num(),
                                   fraction + exponent - datapath_.format(source).fraction});
        }
        return sum;
    }

    Datapath datapath_;
    std::vector<Range> let_ranges_;
    std::map<std::pair<Curve, Bits>, std::shared_ptr<const CurveTable>> tables_;
};

}  // namespace

const Format& Datapath::format(Signal signal) const {
    if (signal.kind == Signal::Kind::input) return inputs[signal.index];
    if (signal.kind == Signal::Kind::neuron) return registers[signal.index].format;
    return lets[signal.index].result;
}

Bits Datapath::widest_sum() const {
    Bits widest = 0;
    for (const Sum& let : lets) widest = std::max(widest, let.format.width);
    for (const Register& neuron : registers) widest = std::max(widest, neuron.sum.format.width);
    return widest;
}

Datapath lower(Plan plan, Layout layout) {
    if (const auto signal = plan.net.first_non_dyadic()) {
        throw InputError("the plan's '{}' has a weight that is not a binary fraction",
                         plan.net.name(*signal));
    }
    return Lowering(std::move(plan)).run(layout);
}

}  // namespace satlin
