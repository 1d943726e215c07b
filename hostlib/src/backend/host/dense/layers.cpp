#include "backend/host/dense/layers.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace satlin::host {
namespace {

/// A row with no more terms is always thin.
constexpr std::size_t always_thin = 2;
/// So is one with no more than this, unless other rows share its sources.
constexpr std::size_t thin_if_alone = 16;
/// Rows are compared by which runs of this many slots they read, so that pruning parts none.
constexpr std::size_t slots_in_run = 8;
/// A layer's neurons are near each other, so a row is compared with this many layers.
constexpr std::size_t recent_layers = 16;
/// A layer of this many rows takes in the stray rows that read part of its sources.
constexpr std::size_t large_layer = 8;

using Runs = std::set<std::size_t>;

Runs runs_of(const DenseRow& row) {
    Runs runs;
    for (const DenseRow::Weight& weight : row.weights) runs.insert(weight.source / slots_in_run);
    return runs;
}

struct Layer {
    Neurons neurons;
    Runs runs;
    /// As is a head that nothing reads.
    bool is_last_only = false;

    std::size_t shared_with(const Runs& other) const {
        return std::ranges::count_if(other, [&](std::size_t run) { return runs.contains(run); });
    }
    bool is_like(const Runs& other) const {
        const std::size_t shared = shared_with(other);
        return 3 * shared >= 2 * (runs.size() + other.size() - shared);
    }
};

std::vector<Layer> alike_rows(const std::vector<DenseRow>& rows, const std::vector<Phases>& needed,
                              Neurons& thin) {
    std::vector<Layer> layers;
    // The last to have taken a row comes first.
    std::vector<std::size_t> recent;
    for (std::size_t neuron = 0; neuron < rows.size(); ++neuron) {
        if (rows[neuron].weights.size() <= always_thin) {
            thin.push_back(neuron);
            continue;
        }
        Runs runs = runs_of(rows[neuron]);
        const bool is_last_only = needed[neuron] == 1;
        auto found = std::ranges::find_if(recent, [&](std::size_t layer) {
            return layers[layer].is_last_only == is_last_only && layers[layer].is_like(runs);
        });
        if (found == recent.end()) {
            if (recent.size() == recent_layers) recent.pop_back();
            found = recent.insert(recent.end(), layers.size());
            layers.push_back({.is_last_only = is_last_only});
        }
        layers[*found].neurons.push_back(neuron);
        layers[*found].runs.merge(runs);
        std::rotate(recent.begin(), found, found + 1);
    }
    return layers;
}

/// Training leaves rows with few weights, which cost less in their layer than on their own.
void take_in_strays(std::vector<Layer>& layers) {
    const auto is_large = [](const Layer& layer) { return layer.neurons.size() >= large_layer; };
    auto home = std::ranges::find_if(layers, is_large);
    for (auto layer = layers.begin(); layer != layers.end() && home != layers.end(); ++layer) {
        if (is_large(*layer)) {
            home = layer;
        } else if (home->is_last_only == layer->is_last_only &&
                   home->shared_with(layer->runs) == layer->runs.size()) {
            for (const std::size_t neuron : std::exchange(layer->neurons, {}))
                home->neurons.push_back(neuron);
        }
    }
}

}  // namespace

std::vector<Phases> needed_phases(const Net& net, const std::vector<DenseRow>& rows) {
    constexpr Phases far = Phases{1} << far_from_end;
    std::vector<Phases> needed(net.neurons.size());
    for (const std::size_t output : net.outputs) needed[output] = 1;
    std::set<std::size_t> changed(net.outputs.begin(), net.outputs.end());
    while (!changed.empty()) {
        const std::size_t neuron = changed.extract(changed.begin()).value();
        const Phases earlier = (needed[neuron] & ~far) << 1 | (needed[neuron] & far);
        for (const DenseRow::Weight& weight : rows[neuron].weights) {
            if (weight.source < net.inputs.size()) continue;
            const std::size_t source = weight.source - net.inputs.size();
            if ((earlier & ~needed[source]) == 0) continue;
            needed[source] |= earlier;
            changed.insert(source);
        }
    }
    return needed;
}

Layers find_layers(const std::vector<DenseRow>& rows, const std::vector<Phases>& needed) {
    Layers found;
    std::vector<Layer> layers = alike_rows(rows, needed, found.thin);
    take_in_strays(layers);
    for (Layer& layer : layers) {
        Neurons& neurons = layer.neurons;
        if (neurons.empty()) continue;
        std::ranges::sort(neurons);
        if ((neurons.size() == 1 && rows[neurons[0]].weights.size() <= thin_if_alone) ||
            layer.runs.size() * slots_in_run >= max_block_columns) {
            found.thin.insert(found.thin.end(), neurons.begin(), neurons.end());
        } else {
            found.thick.push_back(std::move(neurons));
        }
    }
    std::ranges::sort(found.thin);
    return found;
}

}  // namespace satlin::host
