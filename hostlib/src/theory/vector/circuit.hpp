#pragma once

#include "satlin/net/builder.hpp"

namespace satlin {

/// The parts that a vector program's net is made of. A *bit* is a form that is 0 or 1, and a
/// *word* is v/2^s for an integer v of s bits, so that it lies in [-1/2, 1/2).
///
/// Each part is a named let. One with an operand that is always 0 is left out, so a program pays
/// only for the operations that it uses.
class VectorCircuit {
public:
    NetBuilder net;
    Signal one = net.let("one", 1);

    Form sum(const std::string& name, Form form);
    Form both(const std::string& name, Form left, Form right);
    Form times(const std::string& name, Form left, Form right);
    Form over(const std::string& name, Form numerator, Form denominator);

    /// Whether a value in [-1, 1) is below zero, from the bit before its point. The AND also shows
    /// the precision analysis that this is one bit, which a clamp of a long value would not.
    Form negative(const std::string& name, Form value);
    /// A sum of bits of which at most one is 1, as a signal that is seen to be one bit wide.
    Form any(const std::string& name, Form bits);

    /// A neuron that holds a word, as the word plus 1/2.
    Signal word_neuron(const std::string& name, const Rational& word = 0);

private:
    Form combine(const std::string& name, Operation operation, Form left, Form right);
};

}  // namespace satlin
