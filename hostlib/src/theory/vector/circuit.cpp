#include "theory/vector/circuit.hpp"

namespace satlin {
namespace {

/// Normalises the form, and says whether it is a constant or a lone signal.
bool needs_no_let(Form& form) {
    form.normalise();
    return form.terms.empty() || form == Form(form.terms.front().source);
}

}  // namespace

Form VectorCircuit::sum(const std::string& name, Form form) {
    return needs_no_let(form) ? form : net.let(name, form);
}

Form VectorCircuit::combine(const std::string& name, Operation operation, Form left, Form right) {
    left.normalise();
    right.normalise();
    if (left == Form() || right == Form()) return 0;
    return net.let(name, operation, std::move(left), std::move(right));
}

Form VectorCircuit::both(const std::string& name, Form left, Form right) {
    return combine(name, Operation::bitwise_and, std::move(left), std::move(right));
}

Form VectorCircuit::times(const std::string& name, Form left, Form right) {
    return combine(name, Operation::product, std::move(left), std::move(right));
}

Form VectorCircuit::over(const std::string& name, Form numerator, Form denominator) {
    return combine(name, Operation::quotient, std::move(numerator), std::move(denominator));
}

Form VectorCircuit::negative(const std::string& name, Form value) {
    return both(name, std::move(value), one);
}

Form VectorCircuit::any(const std::string& name, Form bits) {
    return needs_no_let(bits) ? bits : both(name, bits, one);
}

Signal VectorCircuit::word_neuron(const std::string& name, const Rational& word) {
    const Signal neuron = net.neuron(name);
    net.init(neuron, word + ratio(1, 2));
    return neuron;
}

}  // namespace satlin
