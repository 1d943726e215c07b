#include "frontend/machine/construct/universal/walker.hpp"

#include "satlin/net/builder.hpp"
#include "satlin/net/stack_code.hpp"
#include "satlin/net/step.hpp"

namespace satlin::universal {
namespace {

constexpr std::uint32_t base = 4;

/// Places in Net::stacks.
enum StackIndex : std::uint8_t { ahead_stack, behind_stack, left_stack, right_stack };

/// A stack that is pushed or popped in every tick. A pop is finished in the next tick's sums.
struct Stack {
    Stack(NetBuilder& net, const std::string& stack_name, const std::string& reader_name)
        : name(stack_name),
          pushed(net.neuron(name + "_pushed")),
          to_pop(net.neuron(name + "_to_pop")),
          read(net.neuron(name + reader_name)) {}

    std::string name;
    Signal pushed, to_pop;
    /// What was popped, and 0 after a push.
    Signal read;
};

// The digits are 1 for left and 3 for right, so that an empty stack is less than any other.
void define_program_stack(NetBuilder& net, const Stack& stack, const Form& pops,
                          const Form& goes_left) {
    const Signal value =
        net.let(stack.name, 4 * stack.pushed + 4 * stack.to_pop + 2 * stack.read - 2);
    net.update(stack.pushed, sat(((value + 3 - 2 * goes_left) / 4 + 2) / 4 - pops));
    net.update(stack.to_pop, sat(value - ratio(1, 4) - (1 - pops)));
    net.update(stack.read, sat(3 - 4 * value - 3 * (1 - pops)));
    net.stack(stack.name, base, {1, 3}, {stack.to_pop, stack.pushed}, value);
}

// The digits are 0 and 2, so that a blank tape is 0.
void define_tape_stack(NetBuilder& net, const Stack& stack, const Form& pops, const Form& written,
                       const Form& added_to_top) {
    const Signal value =
        net.let(stack.name, stack.pushed + 4 * stack.to_pop - 2 * stack.read + added_to_top / 2);
    net.update(stack.pushed, sat((value + 2 * written) / 4 - pops));
    net.update(stack.to_pop, sat(value - (1 - pops)));
    net.update(stack.read, sat(4 * value - 1 - 2 * (1 - pops)));
    net.stack(stack.name, base, {0, 2}, {stack.to_pop, stack.pushed}, value);
}

// The direction holds unless the move just read is left and the stack that it came from has one
// move more, a left; going forward with the accumulator set, up to three more. Such a stack is at
// most 64/256, or 84/256, and every other is at least 1/256 above that.
Form next_direction(const Stack& ahead, const Stack& behind, Signal forward, Signal accumulator) {
    return 1024 * (ahead.to_pop - behind.to_pop) - 1089 * (ahead.read - behind.read) -
           20 * accumulator + 2049 * forward - 1024;
}

Rational program_value(std::span<const Move> moves) {
    Digits digits;
    for (const Move move : moves) digits.push_back(move == Move::left ? 1 : 3);
    return stack_value(digits, base);
}

// Every cell is inverted as it is written, so the left side holds its cells inverted.
Rational tape_value(const std::vector<bool>& cells, bool inverted) {
    Digits digits(2 * cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) digits[2 * i] = cells[i] != inverted ? 2 : 0;
    return stack_value(digits, base);
}

std::vector<bool> tape_cells(const Digits& digits, bool inverted) {
    std::vector<bool> cells;
    for (std::size_t i = 0; i < digits.size(); i += 2)
        cells.push_back((digits[i] != 0) != inverted);
    return cells;
}

}  // namespace

Net walker_net(const Program& program, const DataCells& cells) {
    NetBuilder net;
    const Stack ahead(net, "ahead", "_says_left"), behind(net, "behind", "_says_left");
    const Stack left(net, "left", "_bit"), right(net, "right", "_bit");
    const Signal forward = net.neuron("forward"), accumulator = net.neuron("accumulator");
    const Signal set = net.neuron("set");

    const Signal goes_left = net.let("goes_left", ahead.read + behind.read);
    define_program_stack(net, ahead, forward, goes_left);
    define_program_stack(net, behind, 1 - forward, goes_left);
    net.update(forward, sat(next_direction(ahead, behind, forward, accumulator)));

    // Passing a cell keeps it, and turning on it inverts it.
    const Signal written = net.let("written", 1 - left.read - right.read);
    define_tape_stack(net, left, goes_left, written, 0);
    define_tape_stack(net, right, 1 - goes_left, written, set);
    net.update(accumulator,
               sat(2 * accumulator + right.read - left.read - (1 - goes_left) - 3 * (1 - forward)));
    net.update(set, sat(accumulator + right.read + ahead.read - 2));

    const Signal halt = net.neuron("halt", sat(forward + behind.read + left.read - 2));
    net.halt(halt);
    net.output(halt);

    // The program's first move has been made, and its second has been read.
    const std::span<const Move> moves(program);
    net.init(ahead.to_pop, program_value(moves.subspan(2)) / 4);
    net.init(ahead.read, 1);
    net.init(behind.pushed, (program_value(moves.first(1)) + 2) / 4);
    net.init(forward, 1);
    net.init(left.to_pop, tape_value(cells.left, true) / 4);
    net.init(right.pushed, tape_value(cells.right, false));
    net.init(halt, cells.right.at(0) ? 0 : 1);
    return std::move(net).build();
}

std::optional<DataCells> read_cells(const Net& walker, const State& state) {
    const std::vector<Rational> signals = signal_values(walker, state, {});
    const auto value = [&](StackIndex stack) {
        return evaluate(walker, walker.stacks[stack].value, signals);
    };
    if (state[walker.neuron_index("forward")] != 1 || value(behind_stack) != ratio(1, 4)) {
        return std::nullopt;
    }
    const std::optional<Digits> left = stack_digits(value(left_stack), base);
    const std::optional<Digits> right = stack_digits(value(right_stack), base);
    if (!left || !right) return std::nullopt;
    return DataCells{tape_cells(*left, true), tape_cells(*right, false)};
}

}  // namespace satlin::universal
