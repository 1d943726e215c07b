#include "satlin/construct/translation.hpp"

#include <bit>

#include "ir/sparse_step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

std::optional<Symbol> Action::pushed_on(std::size_t stack) const {
    for (const Push& push : pushes) {
        if (push.stack == stack) return push.symbol;
    }
    return std::nullopt;
}

NodeId StackProgram::add(std::string name, Read read, std::size_t values) {
    actions_ += values;
    if (actions_ > max_actions) {
        throw LimitError("the machine is too large: its net would need more than {} neurons",
                         max_actions);
    }
    const auto id = static_cast<NodeId>(nodes.size());
    nodes.push_back({std::move(name), read, std::vector<Action>(values, {id})});
    return id;
}

NodeId StackProgram::add(std::string name, Read read) {
    std::size_t values = 1;
    if (read.from == Read::From::stack) values = stacks[read.index].symbols;
    if (read.from == Read::From::port) values <<= ports[read.index].size();
    return add(std::move(name), read, values);
}

NodeId StackProgram::add_halting(std::string name) {
    const NodeId id = add(std::move(name));
    nodes[id].halts = true;
    return id;
}

std::uint32_t index_bits(std::size_t count) {
    return count < 2 ? 1 : static_cast<std::uint32_t>(std::bit_width(count - 1));
}

Word bits_of(Symbol symbol, std::uint32_t width) {
    Word bits;
    while (width-- > 0) bits.push_back(symbol >> width & 1U);
    return bits;
}

std::optional<Word> symbols_in(const Word& bits, std::uint32_t width) {
    if (bits.size() % width != 0) return std::nullopt;
    Word symbols(bits.size() / width);
    for (std::size_t i = 0; i < bits.size(); ++i)
        symbols[i / width] += symbols[i / width] + bits[i];
    return symbols;
}

std::optional<StackConfiguration> Encoding::decode(const State& state) const {
    return decode(to_sparse(state));
}

void drop_trailing_zeros(Word& stack) {
    while (!stack.empty() && stack.back() == 0) stack.pop_back();
}

}  // namespace satlin
