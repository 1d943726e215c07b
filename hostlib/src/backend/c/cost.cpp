#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/c/layout.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/tick_graph.hpp"

namespace satlin::c {
namespace {

/// The room that a C object takes.
struct Extent {
    std::uint64_t bytes = 0;
    std::uint64_t alignment = 1;

    static std::uint64_t round_up(std::uint64_t n, std::uint64_t unit) {
        return (n + unit - 1) / unit * unit;
    }
    void add(const Extent& member) {
        bytes = round_up(bytes, member.alignment) + round_up(member.bytes, member.alignment);
        alignment = std::max(alignment, member.alignment);
    }
};

Extent extent_of(const Variable& variable) {
    if (variable.is_wide)
        return {4 * static_cast<std::uint64_t>(variable.words() + variable.spare_words), 4};
    const std::uint64_t bytes = std::bit_ceil<std::uint64_t>((variable.format.width + 7) / 8);
    return {bytes, bytes};
}

std::uint64_t state_bytes(const Datapath& datapath, const StateLayout& layout) {
    Extent neurons, lines, held, live, tails, sums, state;
    for (std::size_t i = 0; i < layout.registers.size(); ++i) {
        if (!layout.is_in_line(i)) neurons.add(extent_of(layout.registers[i]));
        if (datapath.registers[i].copy) live.add({1, 1});
    }
    for (const DelayLine& line : layout.kernels.lines) lines.add({4 + 8 * line.length(), 4});
    for (std::size_t i = 0; layout.holds_inputs() && i < layout.inputs.size(); ++i)
        held.add(extent_of({.format = {layout.input_bits}}));
    for (const PackedTail& tail : layout.tails) tails.add({4 + tail.bytes, 4});
    for (const Variable& sum : layout.working_arrays()) sums.add(extent_of(sum));
    const Extent status{4, 4}, ticks{8, 8}, node{layout.follows_graph ? 4U : 0U, 4};
    for (const Extent& member : {status, ticks, node, neurons, lines, held, live, tails, sums})
        state.add(member);
    return Extent::round_up(state.bytes, state.alignment);
}

/// Adds up a tick's parts. The factors are fitted to what bench_kernels measures.
class Tally {
public:
    Tally(const Datapath& datapath, const StateLayout& layout)
        : datapath_(datapath), layout_(layout), core_(core_of(layout.options.cpu)) {
        for (std::size_t i = 0; i < datapath.lets.size(); ++i) add_let(i);
        for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
            if (layout.is_in_line(i)) continue;
            add_sum(neuron_signal(i));
            written(may_saturate(datapath, i) ? 1 + clamp() : 1);
        }
        written(3 * size_of(datapath.inputs) + 12 * size_of(layout.kernels.lines) +
                40 * size_of(datapath.tails));
        for (const DenseLayer& layer : layout.kernels.dense) add_layer(layer);
        for (const PackedLayer& layer : layout.kernels.packed) add_layer(layer);
        for (const auto& entry : layout.kernels.long_sums) {
            written(entry.second.row.cost);
            stored(4 * size_of(entry.second.row.weights), 8);
        }
        for (const CurveTable* table : tables_of(datapath)) {
            const double entries = size_of(table->coefficients);
            table->fraction > 28 ? stored(8 * entries, 100) : stored(4 * entries, 100 + entries);
        }
        stack += scratch_;
    }

    double instructions = 0;
    /// Bytes of the tick's own function, and of tables and kernels.
    double code = 0;
    double flash = 0;
    /// Of the tables alone.
    double constants = 0;
    double stack = 64;

private:
    double clamp() const { return layout_.options.constant_time ? 12 : core_.clamp; }

    /// A table, and the code that reads it.
    void stored(double table_bytes, double code_bytes) {
        constants += table_bytes;
        flash += table_bytes + code_bytes;
    }

    /// Code that runs once.
    void written(double cost) {
        instructions += cost;
        code += cost * core_.instruction_bytes;
    }

    /// Most of it is in a function or a loop.
    void called(double cost) {
        written(std::min(cost, 8.0));
        instructions += std::max(cost - 8, 0.0);
    }

    void add_sum(Signal target) {
        if (layout_.kernels.formats.contains(target)) return;
        const Sum& sum = sum_for(datapath_, target);
        const double cost = plain_cost(core_, sum);
        const double own = std::min(cost, 12 * size_of(sum.addends));
        written(own);
        instructions += cost - own;
    }

    void add_let(std::size_t index) {
        const Sum& let = datapath_.lets[index];
        const auto words = static_cast<double>(layout_.totals[index].words());
        if (adds_up(let)) {
            add_sum(let_signal(index));
        } else if (layout_.totals[index].is_wide || let.operation == Operation::quotient) {
            called((let.operation == Operation::quotient ? 32 : 2) * 20 * words * words);
        } else {
            called(words > 1 ? core_.wide_product + 4 : core_.product + 1);
        }
        if (let.operation == Operation::clamp) written(clamp());
        if (let.table && let.table->fraction > 15) {
            called(core_.curve + let.table->degree * 2 * (core_.wide_product + 6));
        } else if (let.table) {
            const double cost = core_.curve + (layout_.options.constant_time ? clamp() : 0);
            inlines_curves(datapath_, layout_.options) ? written(cost) : called(cost);
        }
        stack += layout_.kernels.dense.empty() ? 4 : 2;
    }

    void add_layer(const DenseLayer& layer) {
        const auto width = static_cast<double>(layer.width());
        const bool is_words = layer.kind == DenseLayer::Kind::words;
        double lanes = 0;
        for (const DenseLayer::Cut& cut : layer.rows) lanes += size_of(cut.lanes);
        instructions += layer.cost;
        const double values = layer.line ? 0 : width;
        stored(lanes * (8 + width * (is_words ? 4 : 2)),
               6 * width + (4 * lanes + 3 * values) * core_.instruction_bytes);
        stack += 8 * lanes;
        scratch_ =
            std::max(scratch_, 48 + values * (layer.kind == DenseLayer::Kind::pairs ? 2 : 4));
    }

    void add_layer(const PackedLayer& layer) {
        if (layer.is_written_out()) return written(1.35 * layer.cost);
        const double pieces = size_of(layer.columns) * static_cast<double>(layer.planes);
        instructions += layer.cost;
        flash += 150 + 20 * pieces;
        for (const PackedLayer::Cut& cut : layer.rows)
            stored(size_of(cut.lanes) * 2 * size_of(layer.columns), size_of(cut.lanes) * 20);
        scratch_ = std::max(scratch_, 8 * pieces + 76 * static_cast<double>(layer.planes));
    }

    const Datapath& datapath_;
    const StateLayout& layout_;
    const Core& core_;
    /// The most stack that a layer needs only while it runs.
    double scratch_ = 0;
};

}  // namespace

CCost cost_of(const Datapath& datapath, const StateLayout& layout) {
    const std::uint64_t state = state_bytes(datapath, layout);
    if (layout.follows_graph) {
        const TickGraph& graph = *datapath.plan->graph;
        const std::uint64_t parts = graph.nodes.size() + graph.arms.size();
        return {39 * parts + 500 * datapath.tails.size(), state, 64, 30, 11 * parts};
    }
    const Tally tally(datapath, layout);
    const auto whole = [](double value) { return static_cast<std::uint64_t>(std::ceil(value)); };
    // `init` and `word` take a few instructions for each neuron.
    std::uint64_t fixed = 150 + 500 * datapath.tails.size();
    for (std::size_t i = 0; i < layout.registers.size(); ++i) fixed += layout.is_in_line(i) ? 0 : 8;
    if (layout.options.ports != nullptr) {
        // Each of the three calls on blocks converts every sample, and may have its own tick.
        const bool has_copies = inlines_tick(layout, {.instructions = whole(tally.instructions)});
        fixed += 500 + 40 * datapath.inputs.size() + 50 * datapath.net().outputs.size() +
                 (has_copies ? 3 * whole(tally.code) : 0);
    }
    return {fixed + whole(tally.code + tally.flash), state,
            whole(tally.stack) + (layout.options.ports != nullptr ? 112 : 0),
            whole(tally.instructions) + 20, whole(tally.constants)};
}

std::string_view why_time_varies(const Datapath& datapath, const StateLayout& layout) {
    if (!datapath.tails.empty()) return "it has stacks";
    if (has_quotient(datapath)) return "it divides";
    if (layout.can_stop) return "it can halt or run out of space";
    if (layout.has_arrays() || layout.input_bits > 32)
        return "it has numbers that are too wide for a register";
    const std::vector<const CurveTable*> tables = tables_of(datapath);
    const auto has_products_over = [&](Bits bits) {
        return std::ranges::any_of(tables, [&](const CurveTable* table) {
            return horner_bits(*table, 1) + table->offset_bits >= bits;
        });
    };
    if (has_products_over(64)) return "it has curves that are too wide for a register";
    if (core_of(layout.options.cpu).has_long_products) return "";
    bool calls_library = has_products_over(32);
    const auto check = [&](Signal target) {
        const Sum& sum = sum_for(datapath, target);
        const auto is_product = [](const Addend& addend) { return abs(addend.multiplier) != 1; };
        calls_library =
            calls_library || (sum.format.width > 32 && !layout.kernels.formats.contains(target) &&
                              (!adds_up(sum) || std::ranges::any_of(sum.addends, is_product)));
    };
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) check(let_signal(i));
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) check(neuron_signal(i));
    for (const DenseLayer& layer : layout.kernels.dense) {
        for (const DenseLayer::Cut& cut : layer.rows) {
            for (const auto& [source, weight] : cut.rest)
                calls_library = calls_library || !is_short_product(datapath, source, weight);
        }
    }
    return calls_library ? "this core's 64-bit products come from the compiler's library" : "";
}

}  // namespace satlin::c
