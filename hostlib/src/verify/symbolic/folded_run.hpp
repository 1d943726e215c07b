#pragma once

#include "verify/symbolic/folded_state.hpp"
#include "verify/symbolic/proofs.hpp"
#include "verify/symbolic/simulator.hpp"

namespace satlin::symbolic {

/// A folded array in a simulator, with the places where it keeps what the Datapath holds. Wires are
/// named from the array's top. An expectation that is not met throws Gap.
class FoldedRun {
public:
    FoldedRun(const Design& design, Algebra& algebra);

    static std::string tail(std::size_t index, std::string_view wire);

    Word get(const std::string& wire) { return simulator.get(design_.array + wire); }
    template <typename Value>
    void force(const std::string& wire, const Value& value) {
        simulator.force(design_.array + wire, value);
    }
    /// Every input but the reset and the write may be anything, and so may what the tails show.
    void disturb();
    void disturb_tails();

    /// Narrows the state to those that agree with `held`.
    void assume(const Held& held, Bit bank);

    void expect(const std::string& wire, const Word& value, Bit care = high);
    void expect(const std::string& wire, Bit value, Bit care = high);
    /// Register i need only be right where `fits[i]` holds.
    void expect(const Held& held, Bit bank, Bit care, const Word& fits = {});

    Algebra& logic;
    Simulator simulator;
    /// For messages, such as "after a tick".
    std::string when;

private:
    /// A wire that shows a part of the state, which may be a neuron's register.
    struct Shown {
        std::string wire;
        Word value;
        std::optional<std::size_t> neuron;
    };
    std::vector<Shown> wires_of(const Held& held) const;
    /// `word` of the values' RAM with a neuron in it. The bits that say how to peek at it stay.
    Word holding(Word word, const Held& held, std::size_t neuron) const;

    const Design& design_;
    const Datapath& datapath_;
    /// The copies of the values' RAM.
    std::vector<std::size_t> values_;
};

}  // namespace satlin::symbolic
