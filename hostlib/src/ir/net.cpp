#include "satlin/net/net.hpp"

#include <algorithm>
#include <map>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

bool has_dyadic_weights(const Form& form) {
    return is_dyadic(form.bias) && std::all_of(form.terms.begin(), form.terms.end(),
                                               [](const Term& t) { return is_dyadic(t.weight); });
}

}  // namespace

const std::string& Net::name(Signal signal) const {
    if (signal.kind == Signal::Kind::input) return inputs[signal.index].name;
    if (signal.kind == Signal::Kind::neuron) return neurons[signal.index].name;
    return lets[signal.index].name;
}

std::size_t Net::neuron_index(std::string_view wanted) const {
    for (std::size_t i = 0; i < neurons.size(); ++i) {
        if (neurons[i].name == wanted) return i;
    }
    throw InputError("the net has no neuron '{}'", wanted);
}

State Net::initial_state() const {
    State state;
    state.reserve(neurons.size());
    for (const Neuron& neuron : neurons) state.push_back(neuron.init);
    return state;
}

void Net::set_initial_state(const State& state) {
    if (state.size() != neurons.size()) {
        throw InputError("{} values were given for {} neurons", state.size(), neurons.size());
    }
    for (std::size_t i = 0; i < state.size(); ++i) {
        if (!Range{}.contains(state[i])) {
            throw InputError("the value of '{}' is outside [0, 1]", neurons[i].name);
        }
    }
    for (std::size_t i = 0; i < state.size(); ++i) neurons[i].init = state[i];
}

std::optional<Signal> Net::first_non_dyadic() const {
    for (std::size_t i = 0; i < lets.size(); ++i) {
        if (!has_dyadic_weights(lets[i].form)) return let_signal(i);
    }
    for (std::size_t i = 0; i < neurons.size(); ++i) {
        if (!has_dyadic_weights(neurons[i].form) || !is_dyadic(neurons[i].init)) {
            return neuron_signal(i);
        }
    }
    return std::nullopt;
}

bool Net::is_first_order() const {
    return std::ranges::all_of(lets,
                               [](const Let& let) { return let.operation == Operation::sum; });
}

void Net::require_first_order(std::string_view user) const {
    for (const Let& let : lets) {
        if (let.operation == Operation::sum) continue;
        throw InputError("{} takes only first-order nets, and '{}' is not a sum", user, let.name);
    }
}

Form without_lets(const Net& net, const Form& form) {
    Form result;
    std::map<std::uint32_t, Rational> pending;
    const auto add = [&](const Form& part, const Rational& factor) {
        result.bias += factor * part.bias;
        for (const Term& term : part.terms) {
            if (term.source.kind == Signal::Kind::let &&
                net.lets[term.source.index].operation == Operation::sum) {
                pending[term.source.index] += factor * term.weight;
            } else {
                result.terms.push_back({term.source, factor * term.weight});
            }
        }
    };
    add(form, 1);
    // Taking the latest first expands each let once, however many paths lead to it.
    while (!pending.empty()) {
        const auto latest = pending.extract(std::prev(pending.end()));
        add(net.lets[latest.key()].form, latest.mapped());
    }
    result.normalise();
    return result;
}

}  // namespace satlin
