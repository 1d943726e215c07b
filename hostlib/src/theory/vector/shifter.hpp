#pragma once

#include "theory/vector/circuit.hpp"

namespace satlin {

/// The one unit that does every shift of a program, by square-and-multiply. It takes a tick to
/// load, a round for each bit of the count, low bit first, and a tick to give its result. Round j
/// has the power 2^-(2^j), by which it multiplies or divides if that bit is set. These, with the
/// squaring, are the net's only products of two long values and its only quotient.
///
/// Before the program starts, the same squaring builds the unit 2^-s.
class Shifter {
public:
    struct Request {
        /// Bits, held until the shift is over.
        Form left;
        Form right;
        /// Words.
        Form value;
        Form count;
    };

    struct Reply {
        /// Bits: the shift goes on after this tick, and it has pushed a bit off the register.
        Form waits;
        Form spills;
        /// A word, which is 0 except in the last tick.
        Form result;
    };

    Shifter(VectorCircuit& circuit, Bits bits);

    /// Gives the unit's neurons their equations. `stopped` is a bit that ends its work for good.
    Reply connect(const Request& request, const Form& stopped);

    /// 2^-s, once the program has started.
    Signal unit() const { return unit_; }
    /// A bit that is 1 in the one tick before the program starts, when `power` is 2^-s.
    Form starts() const { return starts_; }
    Signal power() const { return power_; }
    Signal busy() const { return busy_; }

private:
    /// Multiplies or divides the value, and says whether it spills.
    Form move(const Form& left, const Form& right, const Form& added);

    VectorCircuit& circuit_;
    Signal unit_;
    /// Rests at 1/2, and so is never a zero denominator.
    Signal power_;
    Signal value_;
    Signal count_;
    Signal busy_;
    /// What `value_` holds.
    Form word_;
    /// An AND with this rounds down to a multiple of the unit, and so extends a word's sign.
    Form whole_units_;
    Form is_set_up_;
    Form starts_;
};

}  // namespace satlin
