#pragma once

#include "satlin/vector/program.hpp"

namespace satlin {

/// Runs a vector program on big integers: the reference for its net.
class VectorInterpreter {
public:
    VectorInterpreter(VectorProgram program, const Integer& input);

    bool halted() const { return state_.next == program_.instructions.size(); }
    /// Does nothing once halted. Throws LimitError in place of making a register that is longer
    /// than the program's `most_bits`.
    void step();
    /// Stops early on halting.
    void run(std::uint64_t steps);

    const VectorState& state() const { return state_; }
    /// The most `register_bits` of the input, the program's constants and the results so far.
    Bits longest() const { return longest_; }

private:
    Integer result_of(const VectorInstruction& instruction) const;

    VectorProgram program_;
    VectorState state_;
    Bits longest_;
};

}  // namespace satlin
