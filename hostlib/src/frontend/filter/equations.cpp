#include "frontend/filter/equations.hpp"

#include <algorithm>
#include <utility>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Lets are written out wherever they are read.
constexpr std::size_t max_written_terms = 1 << 20;

/// Whether the state adds up inputs, and so never forgets a rounding.
bool is_integrator(const Unit& unit, Signal own) {
    return std::ranges::count(unit.form.terms, Term{own, 1}) == 1 &&
           std::ranges::all_of(unit.form.terms, [&](const Term& term) {
               return term.source == own || term.source.kind == Signal::Kind::input;
           });
}

/// 1/n, for the least n that makes all the unit's numbers dyadic when they are multiplied by it.
Rational common_measure(const Unit& unit) {
    Integer multiple = 1;
    for (const Rational& number :
         {unit.form.bias, unit.init, unit.low.value_or(0), unit.high.value_or(0)})
        multiple = lcm(multiple, number.get_den());
    for (const Term& term : unit.form.terms) multiple = lcm(multiple, term.weight.get_den());
    return ratio(1, multiple);
}

}  // namespace

Model model_of(const Net& net, const UnitDetails& details) {
    if (!net.is_first_order())
        throw InputError("equations may multiply and divide only by constants");
    if (net.inputs.empty()) throw InputError("there are no inputs");
    Model model{.usual_range = {-1, 1}};
    for (const Input& input : net.inputs) model.inputs.push_back(input.name);

    // Until the end, `previous` counts only the states.
    std::vector<Form> lets;
    std::size_t written_terms = 0;
    const auto written_out = [&](const Form& form) {
        Form sum = form.bias;
        for (const auto& [source, weight] : form.terms) {
            const Form part = source.kind == Signal::Kind::let ? lets[source.index] : Form(source);
            if ((written_terms += part.terms.size()) > max_written_terms)
                throw LimitError("the equations may have at most {} terms", max_written_terms);
            sum += weight * part;
        }
        sum.normalise();
        return sum;
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        Form form = written_out(net.lets[i].form);
        if (const auto clamp = details.find(let_signal(i)); clamp != details.end()) {
            const Unit& limits = clamp->second;
            form = model.add({net.lets[i].name, std::move(form), limits.low, limits.high});
        }
        lets.push_back(std::move(form));
    }
    std::vector<std::uint32_t> states;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        Unit unit{.form = written_out(net.neurons[i].form)};
        // A state that is one clamp takes over its limits.
        if (!unit.form.terms.empty() && unit.form == Form(current(unit.form.terms[0].source.index)))
            unit = Unit(model.units[unit.form.terms[0].source.index]);
        unit.name = net.neurons[i].name;
        if (const auto start = details.find(neuron_signal(i)); start != details.end())
            unit.init = start->second.init;
        if (is_integrator(unit, previous(i))) {
            unit.scale_factor = common_measure(unit);
            // One clamp for both limits would set the scale to the distance between them.
            if (unit.low && unit.high &&
                !is_power_of_two((*unit.high - *unit.low) / *unit.scale_factor)) {
                Unit floor = unit;
                floor.name += "_floor";
                floor.high.reset();
                unit.form = model.add(std::move(floor));
                unit.low.reset();
            }
        }
        states.push_back(model.add(std::move(unit)).index);
    }
    for (Unit& unit : model.units) {
        for (Term& term : unit.form.terms) {
            if (term.source.kind == Signal::Kind::neuron)
                term.source.index = states[term.source.index];
        }
    }
    for (const std::size_t output : net.outputs) model.outputs.push_back(states[output]);
    return model;
}

}  // namespace satlin
