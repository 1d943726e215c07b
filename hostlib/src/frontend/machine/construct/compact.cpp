#include "frontend/machine/construct/compact.hpp"

#include <algorithm>
#include <bit>

#include "frontend/machine/construct/compact_layout.hpp"
#include "frontend/machine/construct/unique_names.hpp"

namespace satlin {
namespace {

class CompactBuilder {
public:
    explicit CompactBuilder(const StackProgram& program) : program_(program) {
        layout_.start = program.start;
        layout_.nodes.resize(program.nodes.size());
    }

    Construction build() && {
        declare_ports();
        declare_flags();
        for (std::uint32_t i = 0; i < program_.stacks.size(); ++i) declare_copies(i);
        for (NodeId id = 0; id < program_.nodes.size(); ++id) declare_levels(id);
        if (program_.rests) declare_rest();
        for (std::uint32_t i = 0; i < program_.stacks.size(); ++i) define_stack(i);
        std::vector<Form> entries = entry_forms();
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            define_levels(id, std::move(entries[id]));
        }
        define_flags();
        Net net = std::move(net_).build();
        layout_.neurons = net.neurons.size();
        Construction made{std::move(net), compact_encoding(std::move(layout_))};
        made.net.set_initial_state(made.encoding->start({}));
        return made;
    }

private:
    bool is_rest(NodeId id) const { return program_.rests && id == program_.start; }

    /// The form whose value is `weight` of the action being taken.
    template <typename Weight>
    Form taken(const Weight& weight) const {
        Form form;
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            long below = 0;
            for (const auto& [value, signal] : layout_.nodes[id].levels) {
                const long here = weight(program_.nodes[id].actions[value]);
                if (here != below) form.terms.push_back({signal, here - below});
                below = here;
            }
        }
        return form;
    }

    bool pops(const Action& action, std::uint32_t stack) const {
        return program_.nodes[action.next].read == Read::stack(stack);
    }

    bool keeps(const Action& action, std::uint32_t stack) const {
        return !action.pushed_on(stack) && !pops(action, stack) && !is_rest(action.next);
    }

    void declare_ports() {
        for (const Port& port : program_.ports) {
            PortValue value;
            for (std::size_t i = 0; i < port.size(); ++i) {
                const Rational weight = scaled(1, static_cast<Bits>(i) + port[i].fraction_bits);
                value.form += weight * net_.input(port[i].name, port[i].fraction_bits);
                value.most += weight;
            }
            ports_.push_back(std::move(value));
        }
    }

    void declare_flags() {
        halting_nodes_ = std::ranges::count_if(program_.nodes, &Node::halts);
        if (halting_nodes_ > 0) {
            halt_ = net_.neuron("halt");
            net_.halt(halt_);
            net_.output(halt_);
        }
        for (const std::string& name : program_.outputs) {
            outputs_.push_back(net_.neuron(name));
            net_.output(outputs_.back());
        }
    }

    void declare_copies(std::uint32_t index) {
        bool pushed = false;
        bool kept = false;
        std::vector<bool> kept_into(program_.nodes.size());
        std::vector<bool> pushed_into(program_.nodes.size());
        for (const Node& node : program_.nodes) {
            if (node.halts) continue;
            for (const Action& action : node.actions) {
                if (action.pushed_on(index)) pushed = pushed_into[action.next] = true;
                if (keeps(action, index)) kept_into[action.next] = true;
            }
        }
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            kept = kept || (kept_into[id] && (pushed_into[id] || !program_.nodes[id].halts));
        }
        const ProgramStack& stack = program_.stacks[index];
        CompactLayout::StackNeurons neurons{stack.symbols, std::bit_ceil(2 * stack.symbols)};
        if (pushed) neurons.pushed = net_.neuron(stack.name + "_pushed");
        if (std::ranges::count(program_.nodes, Read::stack(index), &Node::read) > 0) {
            neurons.popped = net_.neuron(stack.name + "_to_pop");
        }
        if (kept || !pushed) neurons.kept = net_.neuron(stack.name + "_kept");
        for (NodeId id = 0; id < program_.nodes.size() && !neurons.kept; ++id) {
            if (!kept_into[id]) continue;
            layout_.nodes[id].padded.resize(program_.stacks.size());
            layout_.nodes[id].padded[index] = true;
        }
        layout_.stacks.push_back(neurons);
    }

    void declare_levels(NodeId id) {
        const Node& node = program_.nodes[id];
        CompactLayout::NodeNeurons& neurons = layout_.nodes[id];
        neurons.read = node.read;
        const std::string name = unique_(node.name);
        const bool is_halt_neuron = node.halts && halting_nodes_ == 1;
        neurons.levels.push_back({0, is_halt_neuron || is_rest(id) ? halt_ : net_.neuron(name)});
        for (Symbol value = 1; value < node.actions.size(); ++value) {
            // A pop needs every level to learn its digit. A port needs only those that matter.
            const bool matters = node.actions[value] != node.actions[value - 1];
            if (node.read.from == Read::From::port && !matters) continue;
            const Signal level = net_.neuron(unique_(fmt::format("{}_ge{}", name, value)));
            neurons.levels.push_back({value, level});
        }
        if (node.halts && !is_halt_neuron) neurons.flags.push_back(halt_);
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            if ((node.outputs >> i & 1) != 0) neurons.flags.push_back(outputs_[i]);
        }
    }

    /// The program is at its resting node when it is at no other, so that resting is all zeros.
    void declare_rest() {
        Form nowhere_else = 1;
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            if (!is_rest(id)) nowhere_else -= layout_.nodes[id].levels[0].signal;
        }
        layout_.nodes[program_.start].levels[0].signal =
            net_.let(unique_(program_.nodes[program_.start].name), std::move(nowhere_else));
    }

    /// The stack after its pending pop: each level above 0 stands for 2 of the popped digit.
    Form stack_form(std::uint32_t index) const {
        const CompactLayout::StackNeurons& stack = layout_.stacks[index];
        Form form;
        for (const Signal copy : stack.copies()) {
            form.terms.push_back({copy, copy == stack.popped ? stack.base : 1});
        }
        for (const CompactLayout::NodeNeurons& node : layout_.nodes) {
            if (node.read != Read::stack(index)) continue;
            for (const auto& [value, signal] : node.levels) {
                if (value > 0) form.terms.push_back({signal, -2});
            }
        }
        return form;
    }

    void define_stack(std::uint32_t index) {
        const CompactLayout::StackNeurons& stack = layout_.stacks[index];
        const std::string& name = program_.stacks[index].name;
        const Signal value = net_.let(unique_(name), stack_form(index));
        values_.push_back(value);
        const auto gate_and_digit = [&](const Action& action) -> long {
            if (const auto symbol = action.pushed_on(index)) return stack.base + 2 * *symbol;
            return layout_.nodes[action.next].pads(index) ? stack.base : 0;
        };
        const auto pop_gate = [&](const Action& action) { return pops(action, index); };
        const auto keep_gate = [&](const Action& action) { return keeps(action, index); };
        if (stack.pushed) {
            net_.update(*stack.pushed, sat((taken(gate_and_digit) + value) / stack.base - 1));
        }
        if (stack.popped) net_.update(*stack.popped, sat(taken(pop_gate) + value - 1));
        if (stack.kept) net_.update(*stack.kept, sat(taken(keep_gate) + value - 1));

        std::vector<std::uint32_t> digits(stack.symbols);
        for (Symbol symbol = 0; symbol < stack.symbols; ++symbol) digits[symbol] = 2 * symbol;
        std::vector<Signal> copies = stack.copies();
        if (program_.stacks[index].takes_input) {
            std::iter_swap(copies.begin(),
                           std::ranges::find(copies, layout_.holder(program_.start, index)));
        }
        net_.stack(name, stack.base, std::move(digits), copies, value);
    }

    /// For each node, the form that is 1 when the action being taken leads to it.
    std::vector<Form> entry_forms() const {
        std::vector<Form> entries(program_.nodes.size());
        for (NodeId id = 0; id < program_.nodes.size(); ++id) {
            std::optional<NodeId> below;
            for (const auto& [value, signal] : layout_.nodes[id].levels) {
                const NodeId next = program_.nodes[id].actions[value].next;
                if (next == below) continue;
                entries[next].terms.push_back({signal, 1});
                if (below) entries[*below].terms.push_back({signal, -1});
                below = next;
            }
        }
        return entries;
    }

    void define_levels(NodeId id, Form entry) {
        const Node& node = program_.nodes[id];
        const auto& levels = layout_.nodes[id].levels;
        if (levels.size() > 1) entry = net_.let(unique_("enter_" + node.name), std::move(entry));
        for (const auto& [value, signal] : levels) {
            if (value == 0) {
                if (!is_rest(id)) net_.update(signal, sat(entry));
            } else if (node.read.from == Read::From::port) {
                const PortValue& port = ports_[node.read.index];
                net_.update(signal, sat(port.form - (value - 1) - port.most * (1 - entry)));
            } else {
                const Rational base = layout_.stacks[node.read.index].base;
                const Signal stack = values_[node.read.index];
                net_.update(signal, sat(base * stack - (2 * value - 1) - base * (1 - entry)));
            }
        }
    }

    void define_flags() {
        const auto halts = [&](const Action& action) { return program_.nodes[action.next].halts; };
        if (halting_nodes_ > 1) net_.update(halt_, sat(taken(halts)));
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            const auto raises = [&](const Action& action) {
                return program_.nodes[action.next].outputs >> i & 1;
            };
            net_.update(outputs_[i], sat(taken(raises)));
        }
    }

    struct PortValue {
        Form form;
        Rational most;
    };

    const StackProgram& program_;
    NetBuilder net_;
    CompactLayout layout_;
    UniqueNames unique_{net_};
    std::vector<PortValue> ports_;
    std::vector<Signal> values_;
    std::vector<Signal> outputs_;
    Signal halt_;
    std::ptrdiff_t halting_nodes_ = 0;
};

}  // namespace

Construction compact_net(const StackProgram& program) {
    return CompactBuilder(program).build();
}

}  // namespace satlin
