#pragma once

#include "satlin/construct/translation.hpp"

namespace satlin {

/// Past any of these a machine is refused.
inline constexpr std::size_t max_paper_stacks = 32;
inline constexpr std::size_t max_paper_states = 100'000;
inline constexpr std::size_t max_paper_detectors = 500'000;
inline constexpr std::size_t max_paper_weights = 4'000'000;

/// The paper gives every state 3^p detectors, or 9^p in real time. If that comes to more than
/// this, those that no rule reads are left out.
inline constexpr std::size_t max_full_detectors = 20'000;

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
///
/// No net can halt in the tick of a guess if a 0 halts in one place and a 1 in another. Such a
/// machine gets the two-level net in place of the real-time one.
Construction paper_net(const StackMachine& machine, const PaperOptions& options);

/// Section 7: the net with inputs D and V, outputs data and valid, no halt neuron and a zero
/// initial state. The bits that come while V is high are pushed on the first stack, so the last
/// is on top when the machine starts. When it halts, that stack is sent top first, and the net
/// returns to zero. The lines are ignored from the fall of V until then: the next word may start
/// in the first tick with valid low again. A guess line, if there is one, is the third input.
Net formal_paper_net(const StackMachine& machine, const PaperOptions& options);

}  // namespace satlin
