#pragma once

#include "analysis/explore/fixed.hpp"

namespace satlin::exploring {

/// A failed proof that says what the stack claims lack, so that a guess can be repaired.
class Lack : public Unproved {
public:
    enum class Kind : std::uint8_t {
        stack,  ///< The neuron `item` has a long value, and holds no stack.
        copy,   ///< The neuron `item` depends on the deep digits of `stack`.
        digit   ///< `stack` can get the digit `item`.
    };

    Lack(Kind what, std::size_t of_stack, std::uint32_t which, const std::string& message)
        : Unproved("{}", message), kind(what), stack(of_stack), item(which) {}

    Kind kind;
    std::size_t stack;
    std::uint32_t item;
};

/// A failure for want of work. It is not retried, since remembering more digits adds states.
class TooLarge : public Unproved {
public:
    using Unproved::Unproved;
};

/// The most digits of each stack's top that a node remembers.
inline constexpr std::uint32_t max_memory = 2;

/// The limits within which guessed claims are tried.
struct Trial {
    /// By neuron: the most fraction bits that it may have outside a stack.
    std::vector<Bits> longest;
    /// Shared by all the attempts.
    std::uint64_t work_left = 0;
};

/// As `explore`, with one `memory`, but a copy may take its stack over in more than one way. The
/// nodes and edits are proved all the same; the copies' facts, which hardware needs, are not.
/// Throws Unproved.
TickGraph explore_guess(const Net& net, const Range& input_range, std::uint32_t memory,
                        Trial& trial);

}  // namespace satlin::exploring
