#pragma once

#include <map>

#include "theory/writers/coder.hpp"
#include "theory/writers/writers.hpp"

namespace satlin::writers {

/// A net's state in registers, and its tick as a program on them.
///
/// With a Datapath, every value has a fixed number of fraction bits. Without one, all neurons have
/// P fraction bits, where P is in a register. An exact tick makes P grow, and then drops the zeros
/// that all neurons end in. With real weights a tick is truncated to P bits again, and a register
/// bounds the error that this has caused.
class TickCode {
public:
    TickCode(const Subject& subject, Coder& code);

    /// Sets the initial state. With real weights, it first reads P digits of each.
    void start();
    /// Where an input's code goes before a tick. The code of a line is its one bit.
    Reg input(std::size_t index) const { return inputs_[index]; }
    void tick();
    /// Does `body` if the neuron is 1/2 or more, or with `fully` if it is 1. With real weights the
    /// test is always against 1/2, and the run starts again with P doubled if the error bound
    /// leaves the answer open.
    void when_high(std::size_t neuron, bool fully, const Coder::Body& body);
    /// Stops with the outputs' digits.
    void answer();

private:
    /// A number of bits: degree * P + bits.
    struct Places {
        Bits degree = 0;
        Bits bits = 0;

        Places operator+(const Places& other) const {
            return {degree + other.degree, bits + other.bits};
        }
        Places at_least(const Places& other) const {
            return {std::max(degree, other.degree), std::max(bits, other.bits)};
        }
    };

    /// The register's integer over 2^places, whose magnitude is at most 2^whole.
    struct Value {
        Reg reg;
        Places places;
        Places whole;
        bool is_signed = false;
    };

    const Value& value(Signal signal) const { return values_[net_.slot(signal)]; }
    Operand unit(const Places& places);
    void rescale(Value& value, const Places& places);
    Value copied(const Value& value, Reg target, const Places& places);
    Value sum(const Form& form, const std::string& name);
    void clamp(Value& value);
    void cut(Value& value, Bits fraction, LowBits low_bits);
    Value operate(std::size_t let);
    void divide(Value& left, Value right, std::size_t let);
    void commit(std::vector<Value> next);
    void read_reals();

    const Subject& subject_;
    const Net& net_;
    const Datapath* datapath_;
    Coder& code_;
    Reg spare_;
    /// P, and with real weights the most that any neuron is off by, in units of 2^-P.
    Reg places_, error_;
    /// By degree: 2^(degree * P).
    std::map<Bits, Reg> units_;
    std::vector<Reg> inputs_, reals_;
    /// By Net::slot.
    std::vector<Value> values_;
    Coder::Label restart_ = 0;
};

}  // namespace satlin::writers
