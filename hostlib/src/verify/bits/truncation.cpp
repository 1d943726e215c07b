#include "verify/bits/truncation.hpp"

#include <algorithm>

#include "analysis/error_plan.hpp"
#include "ir/input_grid.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/model/model.hpp"

namespace satlin {

State truncation_errors(Net net, Bits bits, const Budget& budget) {
    State errors(net.outputs.size(), 1);
    State lost = net.initial_state();
    for (Rational& value : lost) value -= rounded_down(value, bits);
    const Net rounded = with_short_weights(net, bits);
    const bool is_moved = rounded != net;
    const auto is_covered = [&](const Let& let) {
        const Operation kind = let.operation;
        return kind == Operation::sum ||
               (!is_moved && (kind == Operation::product || kind == Operation::clamp));
    };
    if (errors.empty() || !std::ranges::all_of(net.lets, is_covered)) return errors;

    // Truncation subtracts up to one last place from a sum, so it is modelled as a new input of
    // noise. The same noise covers the rounded weights and the truncated initial state.
    std::vector<Range> noises(net.neurons.size(), {0, 0});
    for (std::size_t i = 0; is_moved && i < noises.size(); ++i) {
        const auto allow = [&](const Rational& move) {
            (move < 0 ? noises[i].low : noises[i].high) += move;
        };
        const Form exact = without_lets(net, net.neurons[i].form);
        Form change = without_lets(rounded, rounded.neurons[i].form) - exact;
        change.normalise();
        allow(change.bias);
        for (const Term& term : change.terms) allow(term.weight);
        Rational first = 0;
        for (const auto& [source, weight] : exact.terms)
            if (source.kind == Signal::Kind::neuron) first -= weight * lost[source.index];
        allow(first);
    }
    for (Input& input : net.inputs) input.range = input_range_of(input, budget.input_range);
    std::vector<double> moves(net.inputs.size());
    const auto add_noise = [&](const std::string& name, Form& form, const Range& noise) {
        const Rational span =
            noise.high - noise.low + scaled(1, -std::min(bits, max_error_plan_bits));
        form += noise.high - span * model_input(moves.size());
        form.normalise();
        net.inputs.push_back({name});
        moves.push_back(1);
    };
    for (std::size_t i = 0; i < noises.size(); ++i)
        add_noise(net.neurons[i].name, net.neurons[i].form, noises[i]);
    for (Let& let : net.lets) {
        if (let.operation == Operation::clamp) add_noise(let.name, let.form, {0, 0});
    }
    const std::vector<double> found = sample_errors(net, {.ticks = budget.ticks}, moves);
    for (std::size_t i = 0; i < errors.size(); ++i)
        errors[i] = std::max<Rational>(std::min(1.0, found[i]), lost[net.outputs[i]]);
    return errors;
}

Guarantee truncation_guarantee(Program& program) {
    constexpr Effort brief{.search_work = 1'000'000};
    const Budget& budget = program.budget;
    const Bits bits = program.bits.value_or(0);
    if (budget.cells) throw InputError("`bits` fixes every width, so it cannot go with `cells`");
    Plan plan = *program.datapath().plan;
    const Net net = with_input_bits(program.net(), budget.input_bits);
    // A let that has a width is rounded, and `check_bits` looks only at the neurons.
    plan.exact = plan.lets.empty() && !net.first_non_dyadic() &&
                 check_bits(net, bits, budget, {}, brief).verdict == Verdict::proved;
    plan.output_errors =
        plan.exact ? State(net.outputs.size()) : truncation_errors(net, bits, budget);
    const bool is_bounded = plan.exact || (!net.outputs.empty() && plan.error_bound() < 1);
    if (!is_bounded) plan.output_errors.clear();
    Guarantee made = program.guarantee(plan);
    if (!plan.exact && budget.error && (!is_bounded || plan.error_bound() > *budget.error)) {
        throw UnmetError("`bits={}` is proved only to keep the error within {:.3g}", bits,
                         rounded_up(made.bound.value_or(1)));
    }
    if (!is_bounded) {
        note(
            fmt::format("`bits={}` is not proved enough, and the design will not notice if a run "
                        "needs more",
                        bits));
    }
    return made;
}

}  // namespace satlin
