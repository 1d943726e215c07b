#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/error_plan.hpp"
#include "analysis/higher_order/analysis.hpp"
#include "satlin/support/error.hpp"

namespace satlin::higher_order {
namespace {

/// Weights get this many more bits than neurons.
constexpr Bits guard_bits = 4;
constexpr std::uint64_t bounding_work = 1'000'000;

/// Above the exact result of one operation on bounds.
double raised(double bound) {
    return bound == 0 ? 0 : std::nextafter(bound, infinity);
}

double bound_sum(double a, double b) {
    return raised(a + b);
}

double bound_product(double a, double b) {
    return a == 0 || b == 0 ? 0 : std::nextafter(a * b, infinity);
}

Rational rounded_weight(const Rational& weight, Bits bits) {
    return is_dyadic(weight) ? weight : rounded_down(weight, bits + guard_bits);
}

/// Bounds each signal's error when every neuron and quotient is cut to `bits`, from the ranges of
/// the source's signals. No error is seen to cancel another.
class ErrorBounds {
public:
    ErrorBounds(const Net& net, const Sets& sets, Bits bits)
        : net_(net), sets_(sets), bits_(bits), errors_(net.slots()) {
        for (const Neuron& neuron : net.neurons) add_row(neuron.form);
        for (const Let& let : net.lets) add_row(let.form);
    }

    /// By neuron. An error of 1 says nothing.
    std::vector<double> over(std::optional<std::uint64_t> ticks) {
        std::vector<double> bounds;
        for (const Neuron& neuron : net_.neurons) {
            bounds.push_back(above(neuron.init - rounded_down(neuron.init, bits_)));
        }
        const std::uint64_t affordable = std::max<std::uint64_t>(bounding_work / work_, 64);
        for (std::uint64_t tick = 1; tick <= affordable; ++tick) {
            if (ticks && tick > *ticks) return bounds;
            if (!cover_tick(bounds)) return bounds;
            if (!std::has_single_bit(tick) || (ticks && *ticks < affordable)) continue;
            // The bounds only approach their limit, so try some that lie a little beyond.
            std::vector<double> beyond = bounds;
            for (double& bound : beyond) bound = std::min(bound * 1.0625, 1.0);
            if (!cover_tick(beyond)) return beyond;
        }
        std::ranges::fill(bounds, 1);
        return bounds;
    }

    /// Why some let's error has no bound, if one's has none.
    std::string obstacle;

private:
    struct Row {
        /// From rounding the weights.
        double error = 0;
        /// Each term's slot, and its rounded weight's magnitude.
        std::vector<std::pair<std::size_t, double>> gains;
    };

    void add_row(const Form& form) {
        Row row{above(form.bias - rounded_weight(form.bias, bits_)), {}};
        for (const auto& [source, weight] : form.terms) {
            const Rational kept = rounded_weight(weight, bits_);
            row.gains.emplace_back(net_.slot(source), above(abs(kept)));
            row.error = bound_sum(row.error, bound_product(above(weight - kept), most(source)));
        }
        work_ += 1 + row.gains.size();
        rows_.push_back(std::move(row));
    }

    double most(Signal signal) const { return sets_[net_.slot(signal)].greatest_magnitude(); }

    double error_of(const Row& row) const {
        double error = row.error;
        for (const auto& [slot, gain] : row.gains) {
            error = bound_sum(error, bound_product(gain, errors_[slot]));
        }
        return error;
    }

    /// An exact value that has few enough places loses nothing by being cut.
    double after_cut(double error, Signal signal) const {
        if (error == 0 && sets_[net_.slot(signal)].places <= bits_) return 0;
        return bound_sum(error, std::ldexp(1, static_cast<int>(-bits_)));
    }

    double error_of_let(std::size_t index) {
        const Let& let = net_.lets[index];
        if (let.operation == Operation::sum) return error_of(rows_[net_.neurons.size() + index]);
        const double left = errors_[net_.slot(let.left())];
        const double right = errors_[net_.slot(let.right())];
        if (let.operation == Operation::product) {
            return bound_sum(bound_product(left, bound_sum(most(let.right()), right)),
                             bound_product(right, most(let.left())));
        }
        if (let.operation == Operation::bitwise_and) {
            return left == 0 && right == 0 ? 0 : give_up(let, "is an AND of rounded values");
        }
        if (left == 0 && right == 0) return after_cut(0, let_signal(index));
        const ValueSet& denominator = sets_[net_.slot(let.right())];
        const double room = std::nextafter(denominator.least_magnitude() - right, 0);
        if (room <= 0 || (right > 0 && denominator.may_be_zero())) {
            return give_up(let, "has a denominator that is not proved to keep away from zero");
        }
        const double moved = bound_sum(left, bound_product(right, most(let_signal(index))));
        return after_cut(std::nextafter(moved / room, infinity), let_signal(index));
    }

    double give_up(const Let& let, std::string_view cause) {
        if (obstacle.empty()) obstacle = fmt::format("'{}' {}", let.name, cause);
        return infinity;
    }

    /// Returns whether any bound rose.
    bool cover_tick(std::vector<double>& bounds) {
        std::ranges::copy(bounds, errors_.begin() + std::ssize(net_.inputs));
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            errors_[net_.slot(let_signal(i))] = error_of_let(i);
        }
        bool rose = false;
        for (std::size_t i = 0; i < bounds.size(); ++i) {
            const double error = std::min(after_cut(error_of(rows_[i]), neuron_signal(i)), 1.0);
            rose = rose || error > bounds[i];
            bounds[i] = std::max(bounds[i], error);
        }
        return rose;
    }

    const Net& net_;
    const Sets& sets_;
    Bits bits_;
    /// The neurons, and then the lets.
    std::vector<Row> rows_;
    /// By slot.
    std::vector<double> errors_;
    std::uint64_t work_ = 1;
};

struct Attempt {
    std::vector<double> errors;
    /// Empty if the errors meet the budget.
    std::string shortfall;
};

Attempt attempt(const Net& net, const Sets& sets, const Budget& budget, Bits bits) {
    ErrorBounds bounds(net, sets, bits);
    Attempt made{bounds.over(budget.ticks), bounds.obstacle};
    const auto check = [&](std::size_t neuron) {
        if (!made.shortfall.empty() || made.errors[neuron] <= budget.error.value_or(0)) return;
        made.shortfall = fmt::format(
            "the bound on the error in '{}' grows with each tick, and --ticks "
            "gives a shorter horizon",
            net.neurons[neuron].name);
    };
    for (const std::size_t neuron : net.outputs) check(neuron);
    for (std::size_t i = 0; net.outputs.empty() && i < net.neurons.size(); ++i) check(i);
    if (made.shortfall.empty() && net.halt && made.errors[*net.halt] > 0) {
        made.shortfall = "the halt neuron is not proved to stay exact";
    }
    return made;
}

Net with_rounded_weights(Net net, Bits bits) {
    const auto round = [&](Form& form) {
        form.bias = rounded_weight(form.bias, bits);
        for (Term& term : form.terms) term.weight = rounded_weight(term.weight, bits);
        form.normalise();
    };
    for (Neuron& neuron : net.neurons) {
        round(neuron.form);
        neuron.init = rounded_down(neuron.init, bits);
    }
    for (Let& let : net.lets) {
        if (let.operation == Operation::sum) round(let.form);
    }
    return net;
}

}  // namespace

Plan rounded_plan(const Net& net, const Sets& sets, const Budget& budget) {
    Bits enough = max_error_plan_bits;
    Attempt best = attempt(net, sets, budget, enough);
    if (!best.shortfall.empty()) {
        throw UnmetError(
            "no width of up to {} fraction bits is proved to keep the error within {:.3g}: {}{}",
            enough, budget.error.value_or(0).get_d(), best.shortfall,
            net.first_non_dyadic() ? "" : "; with --error 0 it is exact until it is out of space");
    }
    for (Bits too_few = -1; enough - too_few > 1;) {
        const Bits middle = (too_few + enough) / 2;
        Attempt tried = attempt(net, sets, budget, middle);
        (tried.shortfall.empty() ? enough : too_few) = middle;
        if (tried.shortfall.empty()) best = std::move(tried);
    }
    Plan plan = truncating_plan(with_rounded_weights(net, enough), enough, budget.input_range);
    plan.ticks = budget.ticks;
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        plan.output_errors.emplace_back(best.errors[net.outputs[i]]);
    }
    for (std::size_t i = 0; i < plan.neurons.size(); ++i) {
        NeuronPlan& neuron = plan.neurons[i];
        neuron.reason = best.errors[i] == 0 ? "stays exact" : "rounded; bounded by intervals";
        if (best.errors[i] > 0) continue;
        neuron.fraction_bits = std::clamp<Bits>(sets[net.slot(neuron_signal(i))].places, 0, enough);
    }
    for (auto& [let, quotient] : plan.lets) {
        quotient = {enough, LowBits::truncated, sets[net.slot(net.lets[let].right())].may_be_zero(),
                    "rounded towards zero"};
    }
    return plan;
}

}  // namespace satlin::higher_order
