#include <algorithm>

#include "frontend/machine/construct/compact_layout.hpp"
#include "ir/sparse_step.hpp"
#include "satlin/net/stack_code.hpp"

namespace satlin {
namespace {

class CompactEncoding final : public Encoding {
public:
    explicit CompactEncoding(CompactLayout layout)
        : layout_(std::move(layout)), is_copy_(layout_.neurons), node_of_(layout_.neurons) {
        for (NodeId id = 0; id < layout_.nodes.size(); ++id) {
            const Signal at_node = layout_.nodes[id].levels[0].signal;
            if (at_node.kind == Signal::Kind::neuron) node_of_[at_node.index] = id;
        }
        for (const auto& stack : layout_.stacks) {
            for (const Signal copy : stack.copies()) is_copy_[copy.index] = true;
        }
    }

    State start(const std::vector<Word>& stacks) const override {
        return encode({layout_.start, stacks});
    }

    State encode(const StackConfiguration& configuration) const override {
        const auto& node = layout_.nodes.at(configuration.state);
        State state(layout_.neurons);
        for (const std::size_t neuron : control(node, top_read(configuration))) state[neuron] = 1;
        for (std::uint32_t i = 0; i < configuration.stacks.size(); ++i) {
            Digits digits(node.pads(i) ? 1 : 0);
            for (const Symbol symbol : configuration.stacks[i]) digits.push_back(2 * symbol);
            state[layout_.holder(configuration.state, i).index] =
                stack_value(digits, layout_.stacks.at(i).base);
        }
        return state;
    }

    std::optional<StackConfiguration> decode(const SparseState& state) const override {
        StackConfiguration configuration{layout_.start, {}};
        std::vector<std::size_t> ones;
        for (const auto& [neuron, value] : state) {
            if (neuron >= layout_.neurons || is_copy_[neuron]) continue;
            if (value != 1) return std::nullopt;
            ones.push_back(neuron);
            configuration.state = node_of_[neuron].value_or(configuration.state);
        }
        const auto& node = layout_.nodes[configuration.state];
        for (std::uint32_t i = 0; i < layout_.stacks.size(); ++i) {
            std::optional<Word> stack = decode_stack(state, node, i);
            if (!stack) return std::nullopt;
            configuration.stacks.push_back(std::move(*stack));
        }
        const bool samples = node.read.from == Read::From::port;
        const Symbol value = samples ? sampled(state, node) : top_read(configuration);
        if (ones != control(node, value)) return std::nullopt;
        return configuration;
    }

private:
    using NodeNeurons = CompactLayout::NodeNeurons;

    static Symbol sampled(const SparseState& state, const NodeNeurons& node) {
        Symbol value = 0;
        for (const auto& level : node.levels) {
            if (level.value > 0 && is_set(state, level.signal.index)) value = level.value;
        }
        return value;
    }

    /// The neurons that are 1 at a node that has read `value`, in order.
    static std::vector<std::size_t> control(const NodeNeurons& node, Symbol value) {
        std::vector<std::size_t> ones;
        ones.reserve(node.flags.size() + node.levels.size());
        for (const Signal flag : node.flags) ones.push_back(flag.index);
        for (const auto& [least, signal] : node.levels) {
            if (least <= value && signal.kind == Signal::Kind::neuron) ones.push_back(signal.index);
        }
        std::ranges::sort(ones);
        return ones;
    }

    Symbol top_read(const StackConfiguration& configuration) const {
        const Read read = layout_.nodes[configuration.state].read;
        if (read.from != Read::From::stack || read.index >= configuration.stacks.size()) return 0;
        const Word& stack = configuration.stacks[read.index];
        return stack.empty() ? 0 : stack[0];
    }

    std::optional<Word> decode_stack(const SparseState& state, const NodeNeurons& node,
                                     std::uint32_t index) const {
        const auto& stack = layout_.stacks[index];
        std::optional<Signal> holder;
        for (const Signal copy : stack.copies()) {
            if (value_in(state, copy.index) == 0) continue;
            if (holder) return std::nullopt;
            holder = copy;
        }
        if (!holder) return Word{};
        if ((holder == stack.popped) != (node.read == Read::stack(index))) return std::nullopt;
        std::optional<Digits> digits = stack_digits(value_in(state, holder->index), stack.base);
        if (!digits) return std::nullopt;
        for (std::uint32_t& digit : *digits) {
            if (digit % 2 != 0 || digit >= 2 * stack.symbols) return std::nullopt;
            digit /= 2;
        }
        if (node.pads(index)) {
            if (digits->front() != 0) return std::nullopt;
            digits->erase(digits->begin());
        }
        return digits;
    }

    CompactLayout layout_;
    std::vector<bool> is_copy_;
    std::vector<std::optional<NodeId>> node_of_;
};

}  // namespace

std::vector<Signal> CompactLayout::StackNeurons::copies() const {
    std::vector<Signal> all;
    for (const std::optional<Signal>& copy : {kept, pushed, popped}) {
        if (copy) all.push_back(*copy);
    }
    return all;
}

Signal CompactLayout::holder(NodeId node, std::uint32_t stack) const {
    const std::vector<Signal> copies = stacks.at(stack).copies();
    return nodes[node].read == Read::stack(stack) ? copies.back() : copies.front();
}

std::shared_ptr<const Encoding> compact_encoding(CompactLayout layout) {
    return std::make_shared<CompactEncoding>(std::move(layout));
}

}  // namespace satlin
