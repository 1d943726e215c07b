#pragma once

#include <variant>

#include "satlin/net/net.hpp"
#include "satlin/net/stack_code.hpp"

namespace satlin {

/// Every tick that a net can take, with the deep digits of its stacks left as unknowns. It is
/// found by applying the weights, and is closed under them, so it is an inductive proof of the
/// stack claims and of the widths. Nodes stand for states; a decision tree on inputs and top
/// digits leads from each node to the next.
struct TickGraph {
    /// A number with `point` binary places.
    using Fixed = std::int64_t;
    static constexpr Bits point = 32;
    static constexpr std::uint32_t none = UINT32_MAX;

    /// A neuron that holds a stack in some node.
    struct Copy {
        std::size_t neuron = 0;
        /// The stack is 2^scale times this neuron, plus a constant.
        Bits scale = 0;
        /// Digits gained when this copy takes over: -1, 0 or 1.
        int growth = 0;
        /// The neurons that it takes over from.
        std::vector<std::size_t> feeders;
        /// Whether it ever starts the stack afresh from a constant.
        bool restarts = false;
    };

    struct Stack {
        Bits digit_bits = 1;
        /// Zero, which also marks the end, and then the other digits. A symbol indexes this.
        std::vector<std::uint32_t> symbols;
        /// This many top digits decide every clamp and cover every constant.
        std::uint32_t window = 1;
        /// The fewest cells for which the copies' widths are whole.
        std::uint32_t min_cells = 1;
        std::vector<Copy> copies;
        Digits init;
    };

    /// What a tick does to one stack.
    struct Edit {
        std::uint32_t stack = 0;
        bool clears = false;
        std::uint32_t pops = 0;
        /// Symbols, in the order pushed.
        std::vector<std::uint8_t> pushes;

        auto operator<=>(const Edit&) const = default;
    };

    /// A further branch, or the end of a tick.
    struct Arm {
        /// A branch if there is no effect, and otherwise a node.
        std::uint32_t target = 0;
        std::uint32_t effect = none;

        bool ends_tick() const { return effect != none; }
        bool operator==(const Arm&) const = default;
    };

    /// Takes arms[first_arm + n], where n is the symbol `depth` below a stack's top, or the number
    /// of grid steps by which an input is above the least value in its range.
    struct Branch {
        bool on_input = false;
        std::uint32_t index = 0;
        std::uint32_t depth = 0;
        std::uint32_t first_arm = 0;
        std::uint32_t arm_count = 0;
    };

    /// neuron = (stack - rest) / 2^scale. With no copy, the stack is empty.
    struct Holder {
        std::uint32_t neuron = none;
        Bits scale = 0;
        Fixed rest = 0;
    };

    struct Node {
        /// The neurons, other than holders, that are not 0; ascending.
        std::vector<std::pair<std::uint32_t, Fixed>> values;
        /// By stack.
        std::vector<Holder> holders;
        bool halted = false;
        /// Unused if halted.
        Arm tick;
    };

    std::vector<Stack> stacks;
    /// The first is the initial state.
    std::vector<Node> nodes;
    std::vector<Branch> branches;
    std::vector<Arm> arms;
    std::vector<std::vector<Edit>> effects;
};

inline Rational to_rational(TickGraph::Fixed value) {
    return scaled(value, -TickGraph::point);
}

/// The graph of a dyadic net, for all inputs in range, or why none was found. It does not depend
/// on the stacks' initial contents below their top two digits.
std::variant<TickGraph, std::string> explore(const Net& net, const Range& input_range = {});

}  // namespace satlin
