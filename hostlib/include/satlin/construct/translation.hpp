#pragma once

#include <memory>

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// A control state and the contents of every stack, top first.
struct StackConfiguration {
    StateId state = 0;
    std::vector<Word> stacks;

    bool operator==(const StackConfiguration&) const = default;
};

/// The neurons of a State that are not 0, in order.
using SparseState = std::vector<std::pair<std::size_t, Rational>>;

/// How a constructed net's neurons stand for its machine's configurations.
class Encoding {
public:
    virtual ~Encoding() = default;

    /// The state at tick 0, for a machine in its start state with these stacks.
    virtual State start(const std::vector<Word>& stacks) const = 0;

    /// The state at the end of a step that led to `configuration`. A net may have several, which
    /// differ in the copy that holds each stack; all have the same `decode`.
    virtual State encode(const StackConfiguration& configuration) const = 0;

    /// Nothing if the state stands for no configuration. Neurons after the construction's own are
    /// ignored. The time depends only on the neurons that are not 0.
    virtual std::optional<StackConfiguration> decode(const SparseState& state) const = 0;
    std::optional<StackConfiguration> decode(const State& state) const;
};

/// A net that runs a machine. The configuration after n steps is held at tick
/// lead_ticks + n * ticks_per_step, and the halt neuron rises at such a tick.
struct Construction {
    Net net;
    std::shared_ptr<const Encoding> encoding;
    std::uint64_t lead_ticks = 0;
    std::uint64_t ticks_per_step = 1;
};

using NodeId = std::uint32_t;

/// The most actions in one program. Each costs about one neuron.
inline constexpr std::size_t max_actions = 1'000'000;

/// A stack of a StackProgram. Endless zeros lie under its contents, so an empty one reads as 0.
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
    /// One for each value that can be read. For a port, the last also serves all higher values.
    std::vector<Action> actions;
    /// A halting node reads nothing, and its one action leads back to it.
    bool halts = false;
    /// Bit i says that output i is high while the program is at this node.
    std::uint32_t outputs = 0;
};

/// The intermediate form between a machine and a net: a graph of nodes over stacks. One *move* is
/// a node's read, and the action for the value read. In its StackConfiguration the state is a node
/// whose read is still to come, and no stack ends in a zero.
struct StackProgram {
    std::vector<ProgramStack> stacks;
    std::vector<Port> ports;
    std::vector<std::string> outputs;
    std::vector<Node> nodes;
    /// The start node does not read a port, unless the program `rests`.
    NodeId start = 0;
    /// Whether entering `start` empties every stack, and waiting there is the net's zero state.
    bool rests = false;

    /// Adds a node, whose actions all lead back to it until they are set. Throws LimitError past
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

/// The low `width` bits of a symbol, highest first.
Word bits_of(Symbol symbol, std::uint32_t width);
/// The symbols that a row of such blocks spells. Nothing if the last block is cut short.
std::optional<Word> symbols_in(const Word& bits, std::uint32_t width);

void drop_trailing_zeros(Word& stack);

/// What a node at the end of a machine's step stands for.
struct Landmark {
    /// Where a Turing machine's scanned cell is: on top of a half of the tape, or known from the
    /// node alone, as after a stay move.
    enum class Head : std::uint8_t { right, left, held };

    StateId state = 0;
    Head head = Head::right;
    Symbol held = 0;
    /// Whether the run has ended here.
    bool halted = false;
    /// Whether it ended for want of a rule. The moves that found this out are not a step.
    bool stuck = false;
    /// Whether it ended and accepts.
    bool accepted = false;
};

/// How the configurations that a construction encodes stand for a source machine's.
/// Tape i is stacks 2i, its left half, and 2i + 1.
struct Correspondence {
    /// For each state of a StackConfiguration; nothing for one in the middle of a step.
    std::vector<std::optional<Landmark>> landmarks;
    StateId start = 0;
    bool has_tapes = false;
    /// What is added to each of the source's symbols: 1 where 0 must mean an empty stack.
    Symbol offset = 0;
    /// The end of step n is at move lead_moves + n * moves_per_step.
    std::uint64_t lead_moves = 0;
    std::uint64_t moves_per_step = 1;

    /// The form that `configuration` takes at one landmark. Nothing if the landmark has another
    /// state or holds another symbol.
    std::optional<StackConfiguration> lower(const Configuration& configuration, StateId at) const;
    /// Nothing in the middle of a step.
    std::optional<Configuration> lift(StackConfiguration configuration) const;
};

struct Translation {
    StackProgram program;
    Correspondence correspondence;
};

/// A deterministic one-tape Turing machine or finite automaton takes one move a step, and any
/// other machine a constant number. A nondeterministic one reads a port, `guess`. A recogniser
/// has one output, `accept`.
Translation translate(const Machine& machine);

/// A DFA that has no stack and reads one port, `symbol`: the next symbol's index, in units of the
/// input's last place, or 1 at the end of the word.
Translation translate_streamed(const Automaton& dfa);

}  // namespace satlin
