#include <algorithm>

#include "backend/c/kernels.hpp"

namespace satlin::c {
namespace {

using Kind = DenseLayer::Kind;

constexpr std::size_t least_columns = 6;
constexpr Bits least_digit_bits = 6;
/// To store a value for the kernel, and to add one more lane or term to a 64-bit total.
constexpr double value_cost = 3;
constexpr double joining_cost = 3;

/// The sources that most of the rows read, at one binary point. None if they need over 32 bits.
std::vector<DenseLayer::Column> shared_columns(const Datapath& datapath,
                                               const std::vector<const Row*>& rows) {
    std::map<Signal, std::size_t> readers;
    for (const Row* row : rows) {
        for (const auto& entry : row->weights) ++readers[entry.first];
    }
    std::erase_if(readers, [&](const auto& entry) { return 2 * entry.second < rows.size(); });
    Bits fraction = 0;
    for (const auto& entry : readers)
        fraction = std::max(fraction, datapath.format(entry.first).fraction);
    std::vector<DenseLayer::Column> columns;
    for (const auto& entry : readers) {
        const Bits lift = fraction - datapath.format(entry.first).fraction;
        const auto [low, high] = code_range(datapath, entry.first);
        if (bit_length(std::max<Integer>(-low, high)) + lift > 31) return {};
        const Integer centre = (((low + high) << lift) + 1) >> 1;
        columns.push_back({entry.first, lift, centre.get_si()});
    }
    return columns;
}

/// Lays rows out on one set of columns, for each kind of kernel in turn.
class DenseCutter {
public:
    DenseCutter(const Datapath& datapath, const Core& core, DenseLayer layer,
                const std::vector<const Row*>& rows)
        : datapath_(datapath), core_(core), layer_(std::move(layer)) {
        for (const auto& [source, lift, centre] : layer_.columns) {
            const auto [low, high] = code_range(datapath, source);
            const std::int64_t least = Integer(low << lift).get_si() - centre;
            const std::int64_t most = Integer(high << lift).get_si() - centre;
            has_short_values_ = has_short_values_ && least >= INT16_MIN && most <= INT16_MAX;
            reaches_.push_back(std::max(-least, most));
        }
        for (const Row* row : rows) add_row(*row);
    }

    /// The layer of the rows that gain by this kernel, and the instructions that it saves.
    std::pair<DenseLayer, double> cut(Kind kind) const {
        const double each = kind == Kind::pairs   ? core_.pair
                            : kind == Kind::words ? core_.word
                                                  : core_.quad;
        if (each == 0 || (kind == Kind::pairs && (!has_short_values_ || layer_.line))) return {};
        DenseLayer layer = layer_;
        layer.kind = kind;
        layer.is_vectorised = kind == Kind::pairs && &core_ == &core_of(Cpu::generic);
        const double lane_cost = each * static_cast<double>(layer.width()) + core_.dense_row;
        layer.cost = 10 + (layer.line ? 0 : value_cost * size_of(reaches_));
        double alone = 0;
        for (const WholeRow& row : rows_) {
            DenseLayer::Cut cut = row.cut;
            cut.lanes = lanes_of(kind, row.weights, row.shift);
            double cost = (lane_cost + joining_cost) * size_of(cut.lanes) - joining_cost;
            for (const auto& [source, weight] : cut.rest) {
                cost += is_short_product(datapath_, source, weight) ? core_.product + joining_cost
                                                                    : core_.wide_product;
            }
            if (cut.lanes.empty() || cost >= cut.row.cost) continue;
            alone += cut.row.cost;
            layer.cost += cost;
            layer.rows.push_back(std::move(cut));
        }
        const double saved = alone - layer.cost;
        return {std::move(layer), saved};
    }

private:
    /// A cut that has no lanes yet. Its weights on the columns are worth 2^shift each.
    struct WholeRow {
        DenseLayer::Cut cut;
        std::vector<std::int64_t> weights;
        Bits shift = 0;
    };

    /// Leaves out a row that does not fit 64 bits, or reads no column.
    void add_row(const Row& row) {
        DenseLayer::Cut cut{row.without_weights(), row.exponent()};
        std::map<Signal, Rational> rest = row.weights;
        std::vector<Rational> weights;
        Rational bias = row.bias;
        std::optional<Bits> lowest;
        for (const auto& [source, lift, centre] : layer_.columns) {
            const auto own = rest.extract(source);
            const Rational& weight = weights.emplace_back(own ? scaled(own.mapped(), -lift) : 0);
            if (weight == 0) continue;
            bias += weight * centre;
            lowest = std::min(lowest_bit(weight), lowest.value_or(INT64_MAX));
        }
        if (!lowest) return;
        cut.exponent = std::min(cut.exponent, *lowest);
        if (row.format.width - cut.exponent > 64) return;
        cut.constant = floor(scaled(bias, -cut.exponent));
        for (const auto& [source, weight] : rest)
            cut.rest[source] = scaled(weight, -cut.exponent).get_num();
        std::vector<std::int64_t> whole;
        for (const Rational& weight : weights) {
            const Integer code = scaled(weight, -*lowest).get_num();
            if (bit_length(code) > most_packed_bits) return;
            whole.push_back(code.get_si());
        }
        const Bits shift = *lowest - cut.exponent;
        rows_.push_back({std::move(cut), std::move(whole), shift});
    }

    std::vector<DenseLayer::Lane> lanes_of(Kind kind, std::vector<std::int64_t> weights,
                                           Bits shift) const {
        std::vector<DenseLayer::Lane> lanes;
        while (shift < 64 && std::ranges::count(weights, 0) < std::ssize(weights)) {
            std::vector<std::int32_t> digits(weights.size());
            Bits bits = kind == Kind::words ? 32 : 16;
            for (;; --bits) {
                if (bits < least_digit_bits) return {};
                for (std::size_t i = 0; i < digits.size(); ++i)
                    digits[i] = static_cast<std::int32_t>(low_digit(weights[i], bits));
                if (kind != Kind::quads || quads_fit(digits)) break;
            }
            for (std::size_t i = 0; i < digits.size(); ++i)
                weights[i] = (weights[i] - digits[i]) >> bits;
            lanes.push_back({std::move(digits), shift});
            shift += bits;
        }
        return lanes;
    }

    bool quads_fit(const std::vector<std::int32_t>& digits) const {
        std::int64_t reach = 0;
        for (std::size_t i = 0; i < digits.size() && reach <= INT32_MAX; ++i)
            reach = (i % 4 == 0 ? 0 : reach) + std::abs(digits[i]) * reaches_[i];
        return reach <= INT32_MAX;
    }

    const Datapath& datapath_;
    const Core& core_;
    DenseLayer layer_;
    /// By column: a bound on the size of its value.
    std::vector<std::int64_t> reaches_;
    std::vector<WholeRow> rows_;
    bool has_short_values_ = true;
};

}  // namespace

std::size_t DenseLayer::width() const {
    const std::size_t unit = kind == Kind::words ? 2 : is_vectorised ? 8 : 4;
    return (columns.size() + unit - 1) / unit * unit;
}

std::optional<DenseLayer> dense_layer(const Datapath& datapath, const Core& core,
                                      std::span<const DelayLine> lines, std::span<const Row> rows) {
    std::vector<const Row*> long_rows;
    for (const Row& row : rows) {
        if (row.weights.size() >= least_columns) long_rows.push_back(&row);
    }
    if (long_rows.empty()) return {};
    std::vector<DenseLayer> shapes{{.columns = shared_columns(datapath, long_rows)}};
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const auto is_read = [&](Signal tap) { return long_rows.front()->weights.contains(tap); };
        if (std::ranges::none_of(lines[i].taps, is_read)) continue;
        DenseLayer& shape = shapes.emplace_back(DenseLayer{.line = i});
        for (const Signal tap : lines[i].taps) shape.columns.push_back({tap, 0, lines[i].centre});
    }
    std::optional<DenseLayer> best;
    double most_saved = 0;
    for (DenseLayer& shape : shapes) {
        if (shape.columns.size() < least_columns) continue;
        const DenseCutter cutter(datapath, core, std::move(shape), long_rows);
        for (const Kind kind : {Kind::pairs, Kind::words, Kind::quads}) {
            auto [layer, saved] = cutter.cut(kind);
            if (saved <= most_saved) continue;
            most_saved = saved;
            best = std::move(layer);
        }
    }
    return best;
}

}  // namespace satlin::c
