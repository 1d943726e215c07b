#include "frontend/machine/construct/binary.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace satlin {
namespace {

/// How one stack's symbols are written in bits.
struct BlockCode {
    Symbol least = 0;
    Symbol symbols = 2;
    std::uint32_t width = 1;

    explicit BlockCode(const ProgramStack& stack)
        : least(stack.has_bottom ? 1 : 0),
          symbols(stack.symbols),
          width(index_bits(symbols - least)) {}

    Word encode(const Word& stack) const {
        Word bits;
        for (const Symbol symbol : stack) {
            for (std::uint32_t i = width; i-- > 0;) bits.push_back((symbol - least) >> i & 1);
        }
        return bits;
    }

    std::optional<Word> decode(const Word& bits) const {
        std::optional<Word> stack = symbols_in(bits, width);
        if (!stack) return std::nullopt;
        for (Symbol& symbol : *stack) {
            symbol += least;
            if (symbol >= symbols) return std::nullopt;
        }
        drop_trailing_zeros(*stack);
        return stack;
    }
};

std::vector<BlockCode> codes_of(const StackProgram& program) {
    return {program.stacks.begin(), program.stacks.end()};
}

/// A move pops its block a bit a step, then pushes its blocks on all stacks at once. The first
/// bits go in the step of the last pop, on every stack but the one popped.
class BinaryTranslator {
public:
    explicit BinaryTranslator(const StackProgram& program)
        : program_(program), codes_(codes_of(program)) {
        made_.machine.start = program.start;
        made_.machine.stacks = program.stacks.size();
        for (const Node& node : program.nodes) {
            made_.machine.states.push_back({node.name, node.halts, node.outputs != 0});
            made_.steps_per_move = std::max(made_.steps_per_move, steps_needed(node));
        }
        made_.machine.is_recogniser = !program.outputs.empty();
    }

    BinaryProgram run() && {
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            const Node& node = program_.nodes[id];
            if (node.halts) continue;
            if (node.read.from == Read::From::stack) {
                read_block(node, id, 0, 0);
                continue;
            }
            for (Symbol value = 0; value < node.actions.size(); ++value) {
                StackRule rule = idle(id);
                if (node.read.from == Read::From::port) rule.guess = value == 1;
                act(std::move(rule), node.actions[value], 1);
            }
        }
        return std::move(made_);
    }

private:
    /// For each stack, the bits still to be pushed, the last first.
    using Pending = std::vector<Word>;

    std::uint64_t steps_needed(const Node& node) const {
        const bool pops = node.read.from == Read::From::stack;
        std::uint32_t after = 0;
        for (const Action& action : node.actions) {
            for (const Push& push : action.pushes) {
                const bool overlaps = node.read != Read::stack(push.stack);
                after = std::max(after, codes_[push.stack].width - (overlaps ? 1 : 0));
            }
        }
        return (pops ? codes_[node.read.index].width : 1) + after;
    }

    StackRule idle(StateId from) const { return idle_rule(from, from, codes_.size()); }

    StateId add_state(std::string name) {
        made_.machine.states.push_back({std::move(name)});
        return static_cast<StateId>(made_.machine.states.size() - 1);
    }

    /// The rules of the state that has popped `done` bits, `prefix`, of the node's block.
    void read_block(const Node& node, StateId state, Symbol prefix, std::uint32_t done) {
        const std::uint32_t stack = node.read.index;
        const BlockCode& code = codes_[stack];
        const std::uint32_t remaining = code.width - done - 1;
        std::map<Symbol, StateId> children;
        for (const Top top : {Top::empty, Top::zero, Top::one}) {
            StackRule rule = idle(state);
            rule.tops[stack] = top;
            rule.ops[stack] = StackOp::pop;
            // A block that stands for no symbol is never there, but the machine must be total.
            Symbol bits = 2 * prefix + (top == Top::one ? 1 : 0);
            if (code.least + (bits << remaining) >= code.symbols) bits = 2 * prefix;
            if (top == Top::empty && done == 0) {
                act(std::move(rule), node.actions[0], 1);
            } else if (remaining == 0) {
                const Symbol symbol = std::min(code.least + bits, code.symbols - 1);
                act(std::move(rule), node.actions[symbol], code.width);
            } else {
                const auto [child, is_new] = children.try_emplace(bits);
                if (is_new) {
                    const std::string& name = made_.machine.states[state].name;
                    child->second = add_state(name + (done == 0 ? "_b" : "") + "01"[bits % 2]);
                    read_block(node, child->second, bits, done + 1);
                }
                rule.to = child->second;
                made_.machine.rules.push_back(std::move(rule));
            }
        }
    }

    /// Completes `rule`, which is step `step` of its move, and the steps after it.
    void act(StackRule rule, const Action& action, std::uint64_t step) {
        Pending pending(codes_.size());
        for (const Push& push : action.pushes) {
            pending[push.stack] = codes_[push.stack].encode({push.symbol});
        }
        push_bits(std::move(rule), std::move(pending), action.next, made_.steps_per_move - step);
    }

    void push_bits(StackRule rule, Pending pending, NodeId next, std::uint64_t steps_left) {
        for (std::size_t stack = 0; stack < pending.size(); ++stack) {
            if (pending[stack].empty() || rule.ops[stack] != StackOp::keep) continue;
            rule.ops[stack] = pending[stack].back() == 1 ? StackOp::push1 : StackOp::push0;
            pending[stack].pop_back();
        }
        rule.to = next;
        if (steps_left > 0) {
            const auto [place, is_new] = tails_.try_emplace({pending, next, steps_left});
            if (is_new) {
                place->second =
                    add_state(program_.nodes[next].name + "_t" + std::to_string(tails_.size()));
                push_bits(idle(place->second), std::move(pending), next, steps_left - 1);
            }
            rule.to = place->second;
        }
        made_.machine.rules.push_back(std::move(rule));
    }

    const StackProgram& program_;
    std::vector<BlockCode> codes_;
    BinaryProgram made_;
    std::map<std::tuple<Pending, NodeId, std::uint64_t>, StateId> tails_;
};

/// A binary machine's encoding, seen through the block codes.
class BlockEncoding final : public Encoding {
public:
    BlockEncoding(const StackProgram& program, std::shared_ptr<const Encoding> bits)
        : codes_(codes_of(program)), nodes_(program.nodes.size()), bits_(std::move(bits)) {}

    State start(const std::vector<Word>& stacks) const override {
        return bits_->start(in_bits(stacks));
    }

    State encode(const StackConfiguration& configuration) const override {
        return bits_->encode({configuration.state, in_bits(configuration.stacks)});
    }

    std::optional<StackConfiguration> decode(const SparseState& state) const override {
        std::optional<StackConfiguration> found = bits_->decode(state);
        if (!found || found->state >= nodes_) return std::nullopt;
        for (std::size_t i = 0; i < codes_.size(); ++i) {
            std::optional<Word> stack = codes_[i].decode(found->stacks[i]);
            if (!stack) return std::nullopt;
            found->stacks[i] = std::move(*stack);
        }
        return found;
    }

private:
    std::vector<Word> in_bits(std::vector<Word> stacks) const {
        stacks.resize(codes_.size());
        for (std::size_t i = 0; i < codes_.size(); ++i) stacks[i] = codes_[i].encode(stacks[i]);
        return stacks;
    }

    std::vector<BlockCode> codes_;
    std::size_t nodes_;
    std::shared_ptr<const Encoding> bits_;
};

}  // namespace

BinaryProgram to_binary(const StackProgram& program) {
    return BinaryTranslator(program).run();
}

Construction through_blocks(const StackProgram& program, std::uint64_t steps_per_move,
                            Construction binary) {
    binary.encoding = std::make_shared<BlockEncoding>(program, std::move(binary.encoding));
    binary.ticks_per_step *= steps_per_move;
    return binary;
}

}  // namespace satlin
