#include "backend/host/dense/layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "backend/host/dense/layers.hpp"
#include "backend/host/dense/pairs.hpp"

namespace satlin::host {
namespace {

constexpr std::size_t span_cells = 64;
constexpr std::ptrdiff_t least_diagonal = 8;

class Arranger {
public:
    Arranger(const Net& net, const DenseRows& rows)
        : inputs_(net.inputs.size()), rows_(rows.neurons), needed_(needed_phases(net, rows_)) {
        layout_.slot_cells.resize(inputs_ + rows_.size());
        std::iota(layout_.slot_cells.begin(), layout_.slot_cells.begin() + inputs_, 0);
        layout_.biases.resize(whole_quads(inputs_));
        for (const Input& input : net.inputs)
            layout_.tops.push_back(std::ldexp(1, input.fraction_bits));
        layout_.tops.resize(whole_quads(inputs_));
    }

    DenseLayout run() && {
        const Layers layers = find_layers(rows_, needed_);
        std::vector<Neurons> thick;
        for (const Neurons& layer : layers.thick) cut_into_blocks(layer, thick);
        for (const Neurons& neurons : thick) place(layout_.blocks.emplace_back(), neurons);
        const std::vector<Neurons> thin = thin_groups(layers.thin);
        for (const Neurons& neurons : thin) place(layout_.thin_blocks.emplace_back(), neurons);
        for (std::size_t i = 0; i < thick.size(); ++i) fill(layout_.blocks[i], thick[i]);
        for (std::size_t i = 0; i < thin.size(); ++i) fill(layout_.thin_blocks[i], thin[i]);
        layout_.cell_neurons.resize(layout_.biases.size());
        layout_.needed.resize(layout_.biases.size());
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            layout_.cell_neurons[cell_of(inputs_ + i)] = i;
            layout_.needed[cell_of(inputs_ + i)] = needed_[i] | whole_state;
        }
        add_pairs(layout_);
        return std::move(layout_);
    }

private:
    static void cut_into_blocks(std::span<const std::size_t> layer, std::vector<Neurons>& blocks) {
        while (!layer.empty()) {
            const std::size_t count = (layer.size() + max_block_rows - 1) / max_block_rows;
            const std::size_t rows =
                std::min(layer.size(), whole_quads((layer.size() + count - 1) / count));
            blocks.emplace_back(layer.begin(), layer.begin() + rows);
            layer = layer.subspan(rows);
        }
    }

    std::vector<Neurons> thin_groups(const Neurons& neurons) const {
        // The sign parts the watchers of a layer's upper and lower clamps.
        std::map<std::tuple<Phases, std::size_t, bool>, Neurons> kinds;
        for (const std::size_t neuron : neurons) {
            const auto& weights = rows_[neuron].weights;
            const bool is_falling = weights.size() == 1 && weights.front().amount < 0;
            kinds[{needed_[neuron], weights.size(), is_falling}].push_back(neuron);
        }
        std::vector<Neurons> groups;
        for (auto& [kind, members] : kinds) {
            if (std::get<1>(kind) == 1) part_diagonals(members, groups);
            if (!members.empty()) groups.push_back(std::move(members));
        }
        return groups;
    }

    /// Moves rows of one term that read consecutive cells into groups of their own.
    void part_diagonals(Neurons& neurons, std::vector<Neurons>& groups) const {
        const auto cell = [&](std::size_t neuron) {
            return cell_of(rows_[neuron].weights[0].source);
        };
        const auto is_break = [&](std::size_t left, std::size_t right) {
            return cell(left) + 1 != cell(right);
        };
        std::ranges::stable_sort(neurons, {}, cell);
        Neurons rest;
        for (auto first = neurons.begin(); first != neurons.end();) {
            auto end = std::adjacent_find(first, neurons.end(), is_break);
            if (end != neurons.end()) ++end;
            Neurons& group = end - first >= least_diagonal ? groups.emplace_back() : rest;
            group.insert(group.end(), first, end);
            first = end;
        }
        neurons = std::move(rest);
    }

    void place(RowGroup& group, const Neurons& neurons) {
        group = {whole_state, layout_.biases.size(), neurons.size()};
        for (const std::size_t neuron : neurons) {
            group.certain = std::min(group.certain, 1 - rows_[neuron].doubt);
            group.needed |= needed_[neuron];
            layout_.slot_cells[inputs_ + neuron] = layout_.biases.size();
            layout_.biases.push_back(rows_[neuron].bias);
            layout_.tops.push_back(rows_[neuron].top);
        }
        layout_.biases.resize(whole_quads(layout_.biases.size()));
        layout_.tops.resize(layout_.biases.size());
    }

    std::size_t cell_of(std::size_t slot) const { return layout_.slot_cells[slot]; }

    void fill(Block& block, const Neurons& neurons) const {
        std::map<std::size_t, std::size_t> columns;
        for (const std::size_t neuron : neurons) {
            for (const DenseRow::Weight& weight : rows_[neuron].weights)
                columns[cell_of(weight.source)] = 0;
        }
        std::size_t width = 0;
        for (auto& [cell, column] : columns) {
            const Block::Span* last = block.spans.empty() ? nullptr : &block.spans.back();
            if (last == nullptr ||
                cell >= last->first + std::min(span_cells, last->cells + 2 * quad)) {
                block.spans.push_back({cell / quad * quad, 0, width});
            }
            Block::Span& span = block.spans.back();
            span.cells = cell - span.first + 1;
            span.read |= std::uint64_t{1} << (cell - span.first);
            column = span.first_column + cell - span.first;
            width = column + 1;
        }
        const std::size_t height = whole_quads(block.rows);
        block.weights.resize(width * height);
        for (std::size_t row = 0; row < block.rows; ++row) {
            for (const auto [source, amount] : rows_[neurons[row]].weights)
                block.weights[columns[cell_of(source)] * height + row] = amount;
        }
    }

    void fill(ThinBlock& block, const Neurons& neurons) const {
        const std::size_t height = whole_quads(block.rows);
        block.weights.resize(rows_[neurons.front()].weights.size() * height);
        block.sources.resize(block.weights.size());
        for (std::size_t row = 0; row < block.rows; ++row) {
            std::size_t at = row;
            for (const auto [source, amount] : rows_[neurons[row]].weights) {
                block.weights[at] = amount;
                block.sources[at] = cell_of(source);
                at += height;
            }
        }
        block.is_diagonal = block.certain == 1 && block.weights.size() == height &&
                            block.sources[0] + height <= layout_.biases.size();
        for (std::size_t row = 1; row < block.rows && block.is_diagonal; ++row)
            block.is_diagonal = block.sources[row] == block.sources[0] + row;
    }

    std::size_t inputs_;
    const std::vector<DenseRow>& rows_;
    std::vector<Phases> needed_;
    DenseLayout layout_;
};

}  // namespace

DenseLayout lay_out(const Net& net, const DenseRows& rows) {
    return Arranger(net, rows).run();
}

}  // namespace satlin::host
