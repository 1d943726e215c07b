#pragma once

#include "satlin/construct/construction.hpp"

namespace satlin {

using NodeId = std::uint32_t;

/// The most actions in one program. Each costs about one neuron.
inline constexpr std::size_t max_actions = 1'000'000;

/// Endless zeros lie under its contents, so an empty stack reads as symbol 0.
struct ProgramStack {
    std::string name;
    Symbol symbols = 2;
    /// Whether 0 is never pushed, so that reading 0 means that the stack is empty.
    bool has_bottom = false;
    /// False if the input word is not put here, so that it need not be sized for one.
    bool takes_input = true;
};

/// Inputs that are sampled together as one number, the first as its lowest bit. An input with f
/// fraction bits counts in units of 2^-f.
using Port = std::vector<Input>;

/// What a node reads as it is entered. Reading a stack pops it.
struct Read {
    enum class From : std::uint8_t { nothing, stack, port };

    From from = From::nothing;
    std::uint32_t index = 0;

    static Read stack(std::uint32_t which) { return {From::stack, which}; }
    static Read port(std::uint32_t which) { return {From::port, which}; }
    bool operator==(const Read&) const = default;
};

struct Push {
    std::uint32_t stack = 0;
    Symbol symbol = 0;

    auto operator<=>(const Push&) const = default;
};

/// At most one push on each stack, and none on the stack that `next` reads.
struct Action {
    NodeId next = 0;
    std::vector<Push> pushes;

    std::optional<Symbol> pushed_on(std::size_t stack) const;
    bool operator==(const Action&) const = default;
};

struct Node {
    /// Need not be unique.
    std::string name;
    Read read;
    /// One for each value that can be read. A port's last serves all higher values too.
    std::vector<Action> actions;
    /// A halting node reads nothing, and its one action leads back to it.
    bool halts = false;
    /// Bit i says that output i is high while the program is at this node.
    std::uint32_t outputs = 0;
};

/// What every kind of machine is translated to, and what every construction starts from. One
/// *move* of it is a node's read and the action for the value read. In its StackConfiguration the
/// state is a node, whose read is still to come, and no stack ends in a zero.
struct StackProgram {
    std::vector<ProgramStack> stacks;
    std::vector<Port> ports;
    std::vector<std::string> outputs;
    std::vector<Node> nodes;
    /// It does not read a port, unless the program `rests`.
    NodeId start = 0;
    /// Whether entering `start` empties every stack, and waiting there is the net's zero state.
    bool rests = false;

    /// Every action of the new node leads back to it, until set. Throws LimitError past
    /// `max_actions`.
    NodeId add(std::string name, Read read = {});
    NodeId add_halting(std::string name);
    /// The same, for a port node with an action for each of `values`.
    NodeId add(std::string name, Read read, std::size_t values);

private:
    std::size_t actions_ = 0;
};

/// The fewest bits that hold any index below `count`, and at least one.
std::uint32_t index_bits(std::size_t count);

void drop_trailing_zeros(Word& stack);

}  // namespace satlin
