#include "ir/layers.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace satlin {
namespace {

/// A row with no more terms is elementwise work, and one with more is a row of a matrix.
constexpr std::size_t most_thin_terms = 4;
/// Training and pruning leave stray rows with few weights. It takes this many to show a pattern.
constexpr std::size_t telling_rows = 4;

class LayerFinder {
public:
    explicit LayerFinder(const Net& net) : net_(net), is_unread_output_(net.slots()) {
        for (std::size_t i = 0; i < net.lets.size(); ++i) rows_.push_back(let_signal(i));
        for (std::size_t i = 0; i < net.neurons.size(); ++i) rows_.push_back(neuron_signal(i));
        for (const std::size_t output : net.outputs)
            is_unread_output_[net.slot(neuron_signal(output))] = true;
        for (const Signal row : rows_) {
            for (const Term& term : terms(row)) is_unread_output_[net.slot(term.source)] = false;
        }
    }

    std::vector<Layer> run() && {
        for (std::span<const Signal> rest(rows_); !rest.empty(); rest = rest.subspan(1)) {
            const Signal row = rest.front();
            if (layers_.empty() || !may_join(row) || !has_like_shape(rest)) {
                layers_.push_back({net_.name(row)});
                columns_.clear();
                weights_ = 0;
                is_thin_ = is_thin(row);
            }
            layers_.back().rows.push_back(row);
            if (is_thin_) continue;
            for (const Term& term : terms(row)) columns_.insert(term.source);
            weights_ += terms(row).size();
        }
        return std::move(layers_);
    }

private:
    const std::vector<Term>& terms(Signal row) const { return form_of(net_, row).terms; }
    bool is_thin(Signal row) const { return terms(row).size() <= most_thin_terms; }

    bool may_join(Signal row) const {
        const Signal first = layers_.back().rows.front();
        if (row.kind != first.kind) return false;
        if (row.kind == Signal::Kind::neuron)
            return is_unread_output_[net_.slot(row)] == is_unread_output_[net_.slot(first)];
        const Let& let = net_.lets[row.index];
        const Let& other = net_.lets[first.index];
        return let.operation == other.operation && let.curve == other.curve &&
               std::ranges::none_of(terms(row), [&](const Term& term) {
                   return term.source.kind == Signal::Kind::let && term.source.index >= first.index;
               });
    }

    /// Whether the first of these rows is shaped like the last layer. A matrix stays at least a
    /// third full.
    bool has_like_shape(std::span<const Signal> rest) const {
        if (is_thin_) return is_thin(rest.front());
        const auto next = rest.first(std::min(rest.size(), telling_rows));
        if (std::ranges::all_of(next, [&](Signal row) { return is_thin(row); })) return false;
        const std::vector<Term>& own = terms(rest.front());
        const std::size_t fresh = std::ranges::count_if(
            own, [&](const Term& term) { return !columns_.contains(term.source); });
        const std::size_t rows = layers_.back().rows.size();
        if (rows >= telling_rows && 3 * fresh > own.size()) return false;
        return 3 * (weights_ + own.size()) >= (rows + 1) * (columns_.size() + fresh);
    }

    const Net& net_;
    std::vector<Signal> rows_;
    /// By slot.
    std::vector<bool> is_unread_output_;
    std::vector<Layer> layers_;
    // Of the last layer.
    bool is_thin_ = false;
    std::set<Signal> columns_;
    std::size_t weights_ = 0;
};

}  // namespace

std::vector<Layer> layers_of(const Net& net) {
    if (net.layers.empty()) return LayerFinder(net).run();
    std::vector<Layer> layers = net.layers;
    std::erase_if(layers, [](const Layer& layer) { return layer.rows.empty(); });
    std::ranges::sort(layers, {}, [](const Layer& layer) {
        return std::pair(layer.rows.front().kind == Signal::Kind::neuron, layer.rows.front().index);
    });
    return layers;
}

}  // namespace satlin
