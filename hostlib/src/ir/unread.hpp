#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// Empties each let that no neuron depends on, so that it does not make the net one of higher
/// order. A quotient stays, since a zero denominator stops the net. An importer's layers have no
/// such lets.
inline void empty_unread_lets(Net& net) {
    if (net.is_first_order() || !net.layers.empty()) return;
    std::vector<bool> is_read(net.slots());
    const auto read = [&](const Form& form) {
        for (const Term& term : form.terms) is_read[net.slot(term.source)] = true;
    };
    for (const Neuron& neuron : net.neurons) read(neuron.form);
    for (const StackClaim& stack : net.stacks) read(stack.value);
    for (std::size_t i = net.lets.size(); i-- > 0;) {
        Let& let = net.lets[i];
        if (!is_read[net.slot(let_signal(i))] && let.operation != Operation::quotient)
            let = {let.name};
        read(let.form);
    }
}

}  // namespace satlin
