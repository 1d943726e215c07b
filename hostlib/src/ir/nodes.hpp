#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// A node is a signal by the number that analyses give it: neurons, then lets, then inputs.
inline std::size_t node_of(const Net& net, Signal signal) {
    return (net.slot(signal) + net.slots() - net.inputs.size()) % net.slots();
}

inline Signal signal_of(const Net& net, std::size_t node) {
    if (node < net.neurons.size()) return neuron_signal(node);
    node -= net.neurons.size();
    if (node < net.lets.size()) return let_signal(node);
    return {Signal::Kind::input, static_cast<std::uint32_t>(node - net.lets.size())};
}

/// The nodes that have a form.
inline std::size_t computed_nodes(const Net& net) {
    return net.neurons.size() + net.lets.size();
}

template <typename AnyNet>
auto& form_of(AnyNet& net, std::size_t node) {
    const std::size_t neurons = net.neurons.size();
    return node < neurons ? net.neurons[node].form : net.lets[node - neurons].form;
}

/// A neuron is a clamp.
inline Operation operation_of(const Net& net, std::size_t node) {
    const std::size_t neurons = net.neurons.size();
    return node < neurons ? Operation::clamp : net.lets[node - neurons].operation;
}

/// The node of the clamp or curve whose value the neuron only keeps for the next tick, if any.
inline std::optional<std::size_t> kept_node(const Net& net, std::size_t neuron) {
    const Form& form = net.neurons[neuron].form;
    if (form.bias != 0 || form.terms.size() != 1 || form.terms[0].weight != 1) return {};
    const Signal source = form.terms[0].source;
    if (source.kind != Signal::Kind::let || !net.lets[source.index].is_activation()) return {};
    return node_of(net, source);
}

}  // namespace satlin
