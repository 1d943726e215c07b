// The form of a net that follows its tick graph: a label for each node, and a switch for each
// branch. Its stacks are whole in RAM, and the neurons are written out when `run` returns.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/c/layout.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"

namespace satlin::c {
namespace {

using Arm = TickGraph::Arm;
using Edit = TickGraph::Edit;

/// Past this many nodes and arms, compilers take too long over the one function.
constexpr std::size_t max_graph_size = 6'000;

/// A neuron that is not 0 in a node. A holder's register is its stack's window plus this value.
struct Entry {
    std::uint32_t neuron = 0;
    std::uint32_t value = 0;
};

std::uint32_t low_word(const Rational& value, Bits fraction) {
    return static_cast<std::uint32_t>(scaled(value, fraction).get_num().get_si());
}

std::vector<Entry> entries_of(const Datapath& datapath, const TickGraph::Node& node) {
    std::vector<Entry> entries;
    for (const auto& [neuron, value] : node.values) {
        entries.push_back(
            {neuron, low_word(to_rational(value), datapath.registers[neuron].format.fraction)});
    }
    for (const TickGraph::Holder& holder : node.holders) {
        if (holder.neuron == TickGraph::none) continue;
        const Bits fraction = datapath.registers[holder.neuron].format.fraction - holder.scale;
        entries.push_back({holder.neuron, low_word(-to_rational(holder.rest), fraction)});
    }
    return entries;
}

class GraphWriter : Statements {
public:
    GraphWriter(const Datapath& datapath, const StateLayout& layout)
        : datapath_(datapath), graph_(*datapath.plan->graph), layout_(layout) {}

    std::string neurons() && {
        for (std::size_t t = 0; t < graph_.stacks.size(); ++t) stack_functions(t);
        std::vector<std::uint32_t> first{0}, neurons, values;
        for (const TickGraph::Node& node : graph_.nodes) {
            for (const Entry& entry : entries_of(datapath_, node)) {
                neurons.push_back(entry.neuron);
                values.push_back(entry.value);
            }
            first.push_back(neurons.size());
        }
        text_ += fmt::format(
            "// Writes the neurons that are not 0 in this node, or with `keep` 0 clears them.\n"
            "static void {0}_show_({0}_state *s, uint32_t keep) {{\n{1}{2}{3}",
            layout_.prefix, constant_array("first", first), constant_array("neurons", neurons),
            constant_array("values", values));
        line("const uint32_t end = first[s->node + 1];");
        line("for (uint32_t i = first[s->node]; i != end; ++i) {{");
        line("    const uint32_t value = values[i] & keep;");
        line("    switch (neurons[i]) {{");
        for (std::size_t i = 0; i < layout_.registers.size(); ++i) store_case(i);
        line("    default: (void)value;");
        line("    }}");
        line("}}");
        return std::move(text_) + "}\n\n";
    }

    std::string run() && {
        text_ = fmt::format(
            "// Takes a running net's ticks on inputs in range, and leaves the neurons as they "
            "were.\n"
            "static void {0}_walk_({0}_state *s, const {0}_input *inputs, uint32_t count) {{\n",
            layout_.prefix);
        line("uint32_t left = count, node = s->node, choice = 0;");
        for (std::size_t t = 0; t < graph_.stacks.size(); ++t)
            line("uint32_t height{0} = {1}.height, top{0} = {1}.top;", t, stack(t));
        line("switch (node) {{");
        for (std::size_t n = 1; n < graph_.nodes.size(); ++n) line("case {0}: goto node{0};", n);
        line("default: goto node0;");
        line("}}");
        for (std::size_t n = 0; n < graph_.nodes.size(); ++n) write_node(n);
        if (can_fill_up_) text_ += "full:\n    s->status = SATLIN_OUT_OF_SPACE;\n";
        text_ += "stop:\n";
        line("(void)choice, (void)inputs;");
        line("s->node = node;");
        line("s->ticks += count - left;");
        for (std::size_t t = 0; t < graph_.stacks.size(); ++t)
            line("{1}.height = height{0}, {1}.top = top{0};", t, stack(t));
        return std::move(text_) +
               fmt::format(
                   "}}\n\nsatlin_status {0}_run({0}_state *s, const {0}_input *inputs, "
                   "uint32_t count) {{\n{1}    {0}_show_(s, 0);\n"
                   "    {0}_walk_(s, inputs, count);\n"
                   "    {0}_show_(s, UINT32_MAX);\n    return s->status;\n"
                   "}}\n\nsatlin_status {0}_step({0}_state *s, const {0}_input *inputs) {{\n"
                   "    return {0}_run(s, inputs, 1);\n}}\n",
                   layout_.prefix, entry_checks(datapath_));
    }

private:
    std::string stack(std::size_t t) const { return "s->tails." + layout_.tails[t].member; }
    Bits bits(std::size_t t) const { return layout_.tails[t].stored_bits; }

    void stack_functions(std::size_t t) {
        const TickGraph::Stack& claim = graph_.stacks[t];
        const std::string& name = layout_.prefix;
        text_ += fmt::format(
            "// Stack {3}: the digit `depth` below its top, and its top digits as one number.\n"
            "static uint32_t {0}_digit{1}_(const {0}_state *s, uint32_t depth) {{\n{2}",
            name, t, constant_array("digits", claim.symbols), layout_.tails[t].member);
        line("return digits[satlin_stack_peek({0}.words, {1}, {0}.top, {0}.height, depth)];",
             stack(t), bits(t));
        text_ +=
            fmt::format("}}\n\nstatic uint32_t {0}_window{1}_(const {0}_state *s) {{\n", name, t);
        line("uint32_t window = 0;");
        line("for (uint32_t depth = 0; depth < {}; ++depth)", claim.window);
        line("    window = window << {} | {}_digit{}_(s, depth);", claim.digit_bits, name, t);
        line("return window;");
        text_ += "}\n\n";
    }

    void store_case(std::size_t i) {
        const Variable& neuron = layout_.registers[i];
        const std::optional<Copy>& copy = datapath_.registers[i].copy;
        if (!copy)
            return line("    case {}: {} = ({})value; break;", i, neuron.text, neuron.type());
        line("    case {}:", i);
        line("        {} = ({})(keep ? {}_window{}_(s) + value : 0);", neuron.text, neuron.type(),
             layout_.prefix, copy->tail);
        line("        s->live.{} = keep & 1;", neuron.member);
        line("        break;");
    }

    void write_node(std::size_t n) {
        const TickGraph::Node& node = graph_.nodes[n];
        std::vector<std::string> active;
        for (const Entry& entry : entries_of(datapath_, node))
            active.push_back(layout_.registers[entry.neuron].member);
        text_ += fmt::format("\n{}node{}:\n",
                             comment_lines(fmt::format("Active: {}", fmt::join(active, ", "))), n);
        line("node = {};", n);
        if (node.halted) {
            line("s->status = SATLIN_HALTED;");
            return line("goto stop;");
        }
        line("if (left == 0) goto stop;");
        take(node.tick);
    }

    /// Nodes share branches, so each is written where it is first needed.
    void take(const Arm& arm) {
        if (arm.ends_tick()) {
            apply(graph_.effects[arm.effect]);
            return line("goto node{};", arm.target);
        }
        line("goto branch{};", arm.target);
        if (is_written_[arm.target]) return;
        is_written_[arm.target] = true;
        text_ += fmt::format("branch{}:\n", arm.target);
        write_branch(graph_.branches[arm.target]);
    }

    void write_branch(const TickGraph::Branch& branch) {
        if (branch.on_input) {
            const InputGrid grid =
                input_grid(datapath_.net().inputs[branch.index], datapath_.plan->input_range);
            line("choice = (uint32_t)(inputs[{}] - {}u);", branch.index, grid.first);
        } else if (branch.depth == 0) {
            line("choice = top{} & {};", branch.index, (1 << bits(branch.index)) - 1);
        } else {
            line("choice = satlin_stack_peek({1}.words, {2}, top{0}, height{0}, {3});",
                 branch.index, stack(branch.index), bits(branch.index), branch.depth);
        }
        const std::span<const Arm> arms(&graph_.arms[branch.first_arm], branch.arm_count);
        const bool share_effect = std::ranges::all_of(
            arms, [&](const Arm& arm) { return arm.ends_tick() && arm.effect == arms[0].effect; });
        if (share_effect) apply(graph_.effects[arms[0].effect]);

        std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> choices;
        for (std::size_t i = 0; i < arms.size(); ++i)
            choices[{arms[i].target, arms[i].effect}].push_back(i);
        line("switch (choice) {{");
        for (const auto& [arm, cases] : choices) {
            const std::string label =
                cases[0] == 0 ? "default:" : fmt::format("case {}:", fmt::join(cases, ": case "));
            if (share_effect) {
                line("{} goto node{};", label, arm.first);
            } else {
                line("{}", label);
                take({arm.first, arm.second});
            }
        }
        line("}}");
    }

    void apply(const std::vector<Edit>& edits) {
        for (const Edit& edit : edits) check_room(edit);
        for (const Edit& edit : edits) {
            if (edit.clears) line("height{0} = top{0} = 0;", edit.stack);
            for (std::uint32_t i = 0; i < edit.pops; ++i) pop(edit.stack);
            for (const std::uint8_t symbol : edit.pushes) push(edit.stack, symbol);
        }
        line("--left;");
    }

    void pop(std::size_t t) {
        line("top{} >>= {};", t, bits(t));
        line("if (height{0} != 0 && --height{0} % {1} == 0) top{0} = {2}.words[height{0} / {1}];",
             t, 32 / bits(t), stack(t));
    }

    /// A zero on an empty stack takes no cell.
    void push(std::size_t t, std::uint8_t symbol) {
        line("top{0} = top{0} << {1} | {2};", t, bits(t), symbol);
        line("if ({3}++height{0} % {1} == 0) {2}.words[height{0} / {1}] = top{0};", t, 32 / bits(t),
             stack(t), symbol == 0 ? fmt::format("height{} != 0 && ", t) : "");
    }

    /// What is pushed on an emptied stack fits its window, and so always has room.
    void check_room(const Edit& edit) {
        if (edit.clears || edit.pushes.size() <= edit.pops) return;
        const std::uint64_t growth = edit.pushes.size() - edit.pops;
        line("if (height{} > {}u) goto full;", edit.stack, datapath_.plan->cells - growth);
        can_fill_up_ = true;
    }

    const Datapath& datapath_;
    const TickGraph& graph_;
    const StateLayout& layout_;
    std::vector<bool> is_written_ = std::vector<bool>(graph_.branches.size());
    bool can_fill_up_ = false;
};

}  // namespace

bool can_follow_graph(const Datapath& datapath) {
    const TickGraph* graph = datapath.plan->graph.get();
    if (graph == nullptr || graph->stacks.size() != datapath.tails.size()) return false;
    if (datapath.plan->horizon()) return false;
    std::size_t addends = 0, values = 0;
    for (const Sum& let : datapath.lets) addends += let.addends.size();
    for (const Register& neuron : datapath.registers) {
        if (neuron.format.width > 32 || neuron.low_bits != LowBits::zero) return false;
        addends += neuron.sum.addends.size();
    }
    for (const TickGraph::Node& node : graph->nodes) {
        values += node.values.size();
        for (const auto& [neuron, value] : node.values) {
            if (datapath.registers[neuron].copy) return false;
        }
    }
    // A few weights can have a large graph, as a counter's do. Their sums are then the smaller.
    const std::size_t size = graph->nodes.size() + graph->arms.size() + values / 8;
    return size <= std::min(max_graph_size, 200 + 8 * addends);
}

std::string graph_neuron_functions(const Datapath& datapath, const StateLayout& layout) {
    return GraphWriter(datapath, layout).neurons();
}

std::string graph_run_functions(const Datapath& datapath, const StateLayout& layout) {
    return GraphWriter(datapath, layout).run();
}

}  // namespace satlin::c
