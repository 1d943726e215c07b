#include "backend/c/kernels.hpp"

#include <algorithm>
#include <set>

#include "ir/datapath/operations.hpp"
#include "ir/layers.hpp"

namespace satlin::c {
namespace {

constexpr std::size_t least_line_neurons = 12;
constexpr Bits most_line_bits = 30;
/// A sum that is quicker than this many 32-bit products stays as it is.
constexpr double least_row_products = 6;
/// A layer's rows of this many terms are written out only while they have so few in all.
constexpr std::size_t long_row_terms = 16, most_written_terms = 400;
/// To load a value from a ring and add its centre back, on a core whose products cost no more.
constexpr double tap_cost = 2;

/// Whether the signal is a ReLU's, and so is 0 about half of the time.
bool is_often_zero(const Datapath& datapath, Signal signal) {
    if (signal.kind == Signal::Kind::input) return true;
    if (signal.kind == Signal::Kind::neuron)
        signal = copied_let(datapath, datapath.registers[signal.index]).value_or(signal);
    const Sum& sum = sum_for(datapath, signal);
    return !sum.table && size_of(sum.addends) > least_row_products;
}

/// The lines that are long enough to gain by a ring.
std::vector<DelayLine> delay_lines(const Datapath& datapath) {
    const Net& net = datapath.net();
    // The neurons of a net that is no model keep their names, since its user may read any.
    if (datapath.plan->exact && !datapath.plan->is_scaled_for_ticks) return {};
    const std::set<std::size_t> outputs(net.outputs.begin(), net.outputs.end());
    std::map<Signal, Signal> next;
    std::set<Signal> follows;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const std::optional<Signal> source = delayed_source(datapath, i);
        const Bits fraction = datapath.registers[i].format.fraction;
        if (source && fraction > 0 && fraction <= most_line_bits && !outputs.contains(i) &&
            net.halt != i && next.emplace(*source, neuron_signal(i)).second)
            follows.insert(neuron_signal(i));
    }
    std::vector<DelayLine> lines;
    for (const auto& entry : next) {
        if (follows.contains(entry.first)) continue;
        DelayLine line{{entry.first},
                       std::int64_t{1} << (datapath.format(entry.first).fraction - 1)};
        for (Signal tap = entry.second;
             next.contains(line.taps.back()) && next.at(line.taps.back()) == tap; ++tap.index)
            line.taps.push_back(tap);
        if (line.taps.size() > least_line_neurons) lines.push_back(std::move(line));
    }
    return lines;
}

class KernelChooser {
public:
    KernelChooser(const Datapath& datapath, const COptions& options)
        : datapath_(datapath), core_(core_of(options.cpu)), skips_zeros_(!options.constant_time) {
        kernels_.lines = delay_lines(datapath);
    }

    void add(const Layer& layer, const std::vector<bool>& is_array) {
        std::vector<Row> rows;
        std::size_t long_terms = 0;
        for (const Signal target : layer.rows) {
            const Sum& sum = sum_for(datapath_, target);
            const double plain = plain_cost(core_, sum);
            if (sum.format.width <= 32 && plain < least_row_products * core_.product) continue;
            if (std::optional<Row> row = row_of(datapath_, is_array, target)) {
                row->cost = cost_of_row(*row);
                if (row->weights.size() >= long_row_terms) long_terms += row->weights.size();
                rows.push_back(std::move(*row));
            }
        }
        // Written out, a large layer would fill the flash and take a compiler many minutes. So any
        // table is better, even one that is a little slower.
        for (Row& row : rows) {
            if (long_terms > most_written_terms && row.weights.size() >= long_row_terms)
                row.cost *= 4;
        }
        std::optional<DenseLayer> dense = dense_layer(datapath_, core_, kernels_.lines, rows);
        std::vector<PackedLayer> packed;
        if (!dense || !core_.has_pairs) packed = packed_layers(rows);
        double packed_gain = 0;
        for (const PackedLayer& each : packed) packed_gain += cost_alone(each) - usual_cost(each);
        if (dense && cost_alone(*dense) - dense->cost >= packed_gain) {
            keep(std::move(*dense));
        } else {
            for (PackedLayer& each : packed) keep(std::move(each));
        }
        for (const Row& row : rows) {
            if (!kernels_.formats.contains(row.target)) add_alone(row);
        }
    }

    Kernels take() && { return std::move(kernels_); }

private:
    /// The instructions that the row takes with no table that other rows share.
    double cost_of_row(const Row& row) const {
        double cost = plain_cost(core_, sum_for(datapath_, row.target));
        if (!core_.has_long_products) {
            cost = std::min(cost, core_.long_product * size_of(row.weights));
        } else if (const std::optional<LongSum> own = long_sum(row)) {
            cost = own->row.cost;
        } else if (row.weights.size() < long_row_terms) {
            if (const std::optional<PackedLayer> split = split_sum(row)) cost = split->cost;
        }
        for (const DelayLine& line : kernels_.lines) {
            for (const Signal tap : line.taps)
                if (core_.has_pairs && row.weights.contains(tap)) cost += tap_cost;
        }
        return cost;
    }

    static double cost_alone(const auto& layer) {
        double cost = 0;
        for (const auto& cut : layer.rows) cost += cut.row.cost;
        return cost;
    }

    double usual_cost(const PackedLayer& layer) const {
        const auto is_skipped = [&](Signal column) { return is_often_zero(datapath_, column); };
        const auto skipped = static_cast<double>(std::ranges::count_if(layer.columns, is_skipped));
        return layer.cost * (skips_zeros_ ? 1 - 0.4 * skipped / size_of(layer.columns) : 1);
    }

    std::vector<PackedLayer> packed_layers(std::span<const Row> rows) const {
        std::set<Signal> columns;
        std::size_t weights = 0;
        for (const Row& row : rows) {
            weights += row.weights.size();
            for (const auto& entry : row.weights) columns.insert(entry.first);
        }
        // Where rows have sources of their own, a few rows at a time make a fuller table.
        const std::size_t most =
            3 * weights >= rows.size() * columns.size() ? rows.size() : table_lanes;
        std::vector<PackedLayer> layers;
        while (!rows.empty()) {
            const std::size_t count = std::min(rows.size(), most);
            std::optional<PackedLayer> layer =
                packed_layer(datapath_, core_, rows.first(count), PackedLayer::Form::table);
            if (layer && usual_cost(*layer) < cost_alone(*layer))
                layers.push_back(std::move(*layer));
            rows = rows.subspan(count);
        }
        return layers;
    }

    /// What a weight has beyond 32 bits goes to the high word by itself.
    double long_cost(const Row& row, Bits exponent) const {
        double cost = exponent == -32 ? 0 : 2;
        // A long row has more operands than the core has registers, so each is loaded.
        if (size_of(row.weights) > least_row_products) cost += size_of(row.weights);
        for (const auto& [source, weight] : row.weights) {
            Rational whole = scaled(weight, -exponent);
            if (source.kind == Signal::Kind::input) {
                whole = scaled(
                    whole, -std::min(lowest_bit(whole), room_of_input(datapath_.format(source))));
            }
            const Integer low = wrapped(whole.get_num(), 32);
            if (low != 0) cost += core_.long_product;
            if (whole != low) cost += is_power_of_two(abs(whole - low)) ? 1 : 2;
        }
        return cost;
    }

    std::optional<LongSum> long_sum(const Row& row) const {
        const Sum& sum = sum_for(datapath_, row.target);
        const auto is_wide = [&](const auto& entry) {
            return datapath_.format(entry.first).width > 31;
        };
        LongSum own{row, row.exponent()};
        if (!core_.has_long_products || sum.format.width <= 32 ||
            row.format.width - own.exponent > 64 || std::ranges::any_of(row.weights, is_wide))
            return {};
        if (own.exponent > -32 && row.format.width <= 32 &&
            long_cost(row, -32) <= long_cost(row, own.exponent))
            own.exponent = -32;
        own.row.cost = long_cost(row, own.exponent);
        return own.row.cost < plain_cost(core_, sum) ? std::optional(std::move(own)) : std::nullopt;
    }

    /// The row as products of pieces, if that is quicker than its sum as the Datapath has it.
    std::optional<PackedLayer> split_sum(const Row& row) const {
        const Sum& sum = sum_for(datapath_, row.target);
        std::optional<PackedLayer> best;
        for (const auto form : {PackedLayer::Form::constants, PackedLayer::Form::long_constants}) {
            if (sum.format.width <= 32 ||
                (form == PackedLayer::Form::long_constants && !core_.has_long_products))
                break;
            std::optional<PackedLayer> split = packed_layer(datapath_, core_, {&row, 1}, form);
            if (split && split->cost < (best ? best->cost : plain_cost(core_, sum)))
                best = std::move(split);
        }
        return best;
    }

    void add_alone(const Row& row) {
        if (std::optional<LongSum> own = long_sum(row)) {
            kernels_.formats[row.target] = row.format;
            kernels_.long_sums.emplace(row.target, std::move(*own));
        } else if (std::optional<PackedLayer> split = split_sum(row)) {
            keep(std::move(*split));
        }
    }

    void keep(PackedLayer layer) {
        for (const PackedLayer::Cut& cut : layer.rows)
            kernels_.formats[cut.row.target] = cut.row.format;
        kernels_.packed.push_back(std::move(layer));
    }

    /// An LSTM's four gates read the same values, and so become one layer.
    void keep(DenseLayer layer) {
        for (const DenseLayer::Cut& cut : layer.rows)
            kernels_.formats[cut.row.target] = cut.row.format;
        for (DenseLayer& known : kernels_.dense) {
            if (known.kind != layer.kind || known.line != layer.line ||
                known.columns != layer.columns)
                continue;
            std::ranges::move(layer.rows, std::back_inserter(known.rows));
            known.cost += layer.cost - (layer.line ? 0 : 3 * size_of(layer.columns));
            return;
        }
        kernels_.dense.push_back(std::move(layer));
    }

    const Datapath& datapath_;
    const Core& core_;
    bool skips_zeros_;
    Kernels kernels_;
};

}  // namespace

Kernels choose_kernels(const Datapath& datapath, const COptions& options,
                       const std::vector<bool>& is_array) {
    KernelChooser chooser(datapath, options);
    for (const Layer& layer : layers_of(datapath.net())) chooser.add(layer, is_array);
    return std::move(chooser).take();
}

}  // namespace satlin::c
