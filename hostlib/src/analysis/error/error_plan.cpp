// Rounds a net's weights for the widths of a design, and bounds the errors for that rounding.

#include "analysis/error_plan.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/error/design.hpp"
#include "analysis/error/rounding.hpp"
#include "ir/nodes.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using namespace error_bounds;

double in_places(double count, Bits bits) {
    return std::ldexp(count, -static_cast<int>(bits));
}

/// Turns a design into a plan.
class PlanBuilder {
public:
    PlanBuilder(const Survey& survey, const Design& design, const Budget& budget)
        : survey_(survey), design_(design), net_(plan_.net), errors_(design.bits.size()) {
        net_ = survey.net();
        net_.stacks.clear();
        plan_.cells = budget.cells.value_or(default_cells);
        plan_.ticks = budget.ticks;
        plan_.input_range = budget.input_range;
        plan_.exact = false;
        for (std::size_t i = 0; i < net_.neurons.size(); ++i)
            plan_.neurons.push_back({.fraction_bits = design.bits[i]});
        for (std::size_t i = 0; i < net_.lets.size(); ++i) size_let(i);
    }

    Plan build() && {
        const Numbers noise = round_net();
        errors_ = errors_for(noise);
        plan_.output_errors = output_errors(errors_);
        if (std::ranges::count(net_.lets, Operation::curve, &Let::operation) > 0) {
            Numbers of_curves(noise.size());
            for (std::size_t node = 0; node < noise.size(); ++node) {
                if (operation_of(net_, node) == Operation::curve) of_curves[node] = noise[node];
            }
            plan_.curve_errors = output_errors(errors_for(of_curves));
        }
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) describe_range(i);
        explain();
        return std::move(plan_);
    }

private:
    bool is(Role role, std::size_t node) const { return design_.roles[node] == role; }

    void size_let(std::size_t index) {
        const std::size_t node = net_.neurons.size() + index;
        Let& let = net_.lets[index];
        if (let.operation == Operation::sum || is(Role::passing, node)) return;
        if (is(Role::unread, node)) {
            // No back end then spends anything on it.
            let = {let.name};
            net_.layers.clear();
            return;
        }
        const bool may_fault =
            let.operation == Operation::quotient && survey_.may_be_zero(let.right());
        plan_.lets[index] = {design_.bits[node], LowBits::truncated, may_fault};
    }

    /// By node: how far rounded weights may move its sum.
    Numbers allowances() const {
        Numbers allowed(design_.bits.size(), infinity);
        for (std::size_t node = 0; node < allowed.size(); ++node) {
            const Operation operation = operation_of(net_, node);
            const double noise = in_places(rounding_noise(operation), design_.bits[node]);
            if (operation >= Operation::clamp ||
                (operation == Operation::sum && is(Role::rounded, node)))
                allowed[node] = design_.assumptions.weight_share * noise / slope_of(node);
        }
        // Any other sum that is an operand stays as it is.
        for (const Let& let : net_.lets) {
            for (const Term& term : let.has_operands() ? let.form.terms : std::vector<Term>()) {
                const std::size_t node = node_of(net_, term.source);
                if (node < allowed.size() && operation_of(net_, node) == Operation::sum &&
                    std::isinf(allowed[node]))
                    allowed[node] = 0;
            }
        }
        return allowed;
    }

    double slope_of(std::size_t node) const {
        if (operation_of(net_, node) != Operation::curve) return 1;
        return steepest_slope(net_.lets[node - net_.neurons.size()].curve.function);
    }

    /// By node: how far rounding moves its sum or initial value, or a curve's value.
    Numbers round_net() {
        const std::vector<Bits>& bits = design_.bits;
        Numbers magnitudes(bits.size());
        for (std::size_t node = 0; node < bits.size(); ++node) {
            magnitudes[node] =
                (survey_.values[node].magnitude + design_.assumptions.slack) * (1 + roundoff(0));
        }
        Numbers noise = round_weights(net_, allowances(), magnitudes, plan_.input_range);
        std::vector<bool> may_round(bits.size());
        for (std::size_t node = 0; node < bits.size(); ++node) {
            may_round[node] = !is(Role::exact, node) || noise[node] > 0 ||
                              std::ranges::binary_search(design_.system.neurons, node);
        }
        const std::vector<bool> is_cut = round_to_nearest(plan_, may_round);
        for (std::size_t node = 0; node < bits.size(); ++node) {
            const Operation operation = operation_of(net_, node);
            const bool has_weights = operation == Operation::sum || operation >= Operation::clamp;
            const bool rounds =
                operation == Operation::clamp ? is_cut[node] : operation != Operation::sum;
            noise[node] = above(Rational(has_weights ? noise[node] * slope_of(node) : 0) +
                                (rounds ? in_places(rounding_noise(operation), bits[node]) : 0));
            if (node >= net_.neurons.size()) continue;
            Rational& init = net_.neurons[node].init;
            const Rational before = std::exchange(init, nearest(init, bits[node]));
            noise[node] = std::max(noise[node], above(abs(before - init)));
        }
        return noise;
    }

    /// The actual noise is at most what the design allowed for, so it can only lower the bounds.
    Numbers errors_for(const Numbers& noise) const {
        const std::vector<std::size_t>& nodes = design_.system.neurons;
        Numbers actual(nodes.size());
        for (std::size_t place = 0; place < nodes.size(); ++place) {
            if (design_.system.noise[place] > 0) actual[place] = noise[nodes[place]];
        }
        Numbers found = design_.widths.errors(actual);
        // The system leaves out the noise of a faithful output, which reaches nothing else.
        for (std::size_t place = 0; place < nodes.size(); ++place) {
            if (design_.system.noise[place] == 0 && !is(Role::exact, nodes[place]))
                found[place] = (found[place] + noise[nodes[place]]) * (1 + roundoff(0));
        }
        Numbers errors(noise.size());
        for (std::size_t place = 0; place < nodes.size(); ++place)
            errors[nodes[place]] = std::min(found[place], design_.errors[place]);
        return errors;
    }

    std::vector<Rational> output_errors(const Numbers& errors) const {
        std::vector<Rational> bounds;
        bounds.reserve(net_.outputs.size());
        for (const std::size_t i : net_.outputs)
            bounds.emplace_back(is(Role::exact, i) ? 0 : std::min(1.0, errors[i]));
        return bounds;
    }

    void describe_range(std::size_t i) {
        NeuronPlan& neuron = plan_.neurons[i];
        if (is(Role::exact, i)) {
            neuron.reaches_one = survey_.values[i].reaches_one;
            neuron.saturates = neuron.low_bits != LowBits::zero || survey_.sums[i].margin() < 0;
            return;
        }
        if (is(Role::unread, i) || std::isinf(errors_[i])) return;
        const double bias =
            neuron.low_bits == LowBits::zero ? 0 : in_places(0.5, neuron.fraction_bits);
        const Rational highest = Rational(survey_.sums[i].high) + errors_[i] + bias;
        neuron.reaches_one = highest >= 1 || net_.neurons[i].init == 1;
        neuron.saturates = highest > 1 || survey_.sums[i].low < errors_[i];
    }

    void explain() {
        std::vector<std::string> reasons(errors_.size());
        for (std::size_t node = 0; node < reasons.size(); ++node) {
            reasons[node] = is(Role::unread, node)              ? "no output depends on it"
                            : survey_.values[node].is_boolean() ? "Boolean, and kept exact"
                                                                : "few places, kept exact";
        }
        const ErrorSystem& system = design_.system;
        const std::size_t hardest = design_.widths.hardest();
        for (std::size_t place = 0; place < system.size(); ++place) {
            if (is(Role::exact, system.neurons[place])) continue;
            const bool is_bounded = std::isfinite(system.tolerances[place]);
            reasons[system.neurons[place]] =
                "rounded; bound by " + design_.widths.method(is_bounded ? place : hardest);
        }
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) plan_.neurons[i].reason = reasons[i];
        for (auto& [let, own] : plan_.lets) own.reason = reasons[net_.neurons.size() + let];
    }

    const Survey& survey_;
    const Design& design_;
    Plan plan_;
    Net& net_;
    /// By node: a bound on the error of its sum.
    Numbers errors_;
};

}  // namespace

Plan make_error_plan(Net net, const Budget& budget) {
    if (!budget.error || *budget.error <= 0) throw InputError("the error allowed must be above 0");
    if (*budget.error < scaled(1, -max_error_plan_bits)) {
        throw UnmetError("an error below 2^-{0} needs more than the limit of {0} fraction bits",
                         max_error_plan_bits);
    }
    for (Input& input : net.inputs) {
        input.fraction_bits = budget.input_bits.value_or(input.fraction_bits);
    }
    const FlatRows rows(net);
    const Survey survey(rows, budget);
    const auto design = best_design(survey, below(*budget.error), Effort::full);
    if (design->bits.empty()) refuse_design(survey, *design, budget);
    return PlanBuilder(survey, *design, budget).build();
}

// Both runs are exact, so they keep to the same ranges, and only the inputs have noise.
std::vector<double> sample_errors(const Net& net, const Budget& budget,
                                  const std::vector<double>& moves) {
    Numbers bounds(net.outputs.size(), net.halt ? infinity : 0);
    if (net.halt || net.inputs.empty() || net.outputs.empty()) return bounds;
    const Net fine = with_fine_inputs(net, budget.input_range);
    const FlatRows rows(fine);
    const Survey survey(rows, {.ticks = budget.ticks});
    ErrorSystem system{.rows = rows, .ticks = budget.ticks, .has_operands = survey.has_operands};
    std::vector<std::size_t> places(net.slots());
    for (std::size_t node = 0; node < net.slots(); ++node) {
        const bool is_input = node >= computed_nodes(net);
        const Operation operation = is_input ? Operation::clamp : operation_of(net, node);
        if (!is_input && (!survey.matters[node] || operation < Operation::clamp)) continue;
        const bool is_linear =
            is_input || (operation == Operation::clamp && survey.sums[node].margin() >= 0);
        places[node] = system.size();
        system.neurons.push_back(node);
        system.slopes.push_back(is_linear ? Slope::one : Slope::any);
        system.noise.push_back(is_input ? moves[node - computed_nodes(net)] : 0);
        system.noisy_start.push_back(is_input);
    }
    system.tolerances.assign(system.size(), infinity);
    for (const std::size_t output : net.outputs) system.tolerances[places[output]] = 1;
    const Numbers errors = Widths(system, Effort::quick).errors(system.noise);
    for (std::size_t i = 0; i < bounds.size(); ++i) bounds[i] = errors[places[net.outputs[i]]];
    return bounds;
}

}  // namespace satlin
