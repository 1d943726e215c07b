#pragma once

#include "satlin/construct/construction.hpp"

namespace satlin {

/// The nets of Siegelmann and Sontag 1995.
enum class PaperNet : std::uint8_t {
    four_level,  ///< Section 5.
    two_level,   ///< Section 6.1.
    real_time    ///< Sections 6.2 and 6.3.
};

struct PaperOptions {
    PaperNet net = PaperNet::four_level;
    /// For real time: the paper's base 10p^2, in place of the least power of two that works.
    bool printed_base = false;
};

/// The machine must be total: in a state that does not halt, some rule always applies. It may
/// have several halting states. If a rule names the guess line, the net has one input, `guess`,
/// to be held for the whole of each step. Throws LimitError for a net that would be too large.
Construction paper_net(const StackMachine& machine, const PaperOptions& options);

/// Section 7: the net with inputs D and V, outputs data and valid, no halt neuron and a zero
/// initial state. The bits that come while V is high are pushed on the first stack, so the last
/// is on top when the machine starts. When it halts, that stack is sent top first, and the net
/// returns to zero. The lines are ignored from the fall of V until then.
Net formal_paper_net(const StackMachine& machine, const PaperOptions& options);

}  // namespace satlin
