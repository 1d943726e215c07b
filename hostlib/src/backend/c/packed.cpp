#include "backend/c/packed.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/datapath/operations.hpp"

namespace satlin::c {
namespace {

constexpr Bits digit_bits = 16;
constexpr std::size_t most_planes = 8;
constexpr std::size_t least_row_cost = 50;

/// A sum that may be packed, with its weights as multiples of 2^-places.
struct DenseSum {
    PackedRow row;
    /// The instructions that it takes written out.
    std::size_t plain_cost = 0;
    Bits places = 0;
    std::map<Signal, std::int64_t> weights;
};

Bits whole_bits(const Format& format) {
    return format.is_signed ? format.width - format.fraction - 1 : 0;
}

/// Costs are rough counts of a Cortex-M0's instructions. There a product of over 32 bits is a call.
std::size_t plain_cost(const Sum& sum) {
    const auto is_product = [](const Addend& addend) { return abs(addend.multiplier) != 1; };
    const std::size_t each = sum.format.width > 64 ? 250 : sum.format.width > 32 ? 50 : 5;
    return each * std::ranges::count_if(sum.addends, is_product);
}

class Grouping {
public:
    Grouping(const Datapath& datapath, const std::vector<bool>& is_array)
        : datapath_(datapath), is_array_(is_array) {}

    std::vector<std::vector<DenseSum>> run() && {
        for (std::uint32_t i = 0; i < datapath_.lets.size(); ++i) {
            const Sum& let = datapath_.lets[i];
            if (adds_up(let) && !is_array_[i]) consider(let_signal(i), let, kept_fraction(let));
        }
        for (std::uint32_t i = 0; i < datapath_.registers.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            if (!neuron.copy && neuron.low_bits != LowBits::checked)
                consider({Signal::Kind::neuron, i}, neuron.sum, neuron.format.fraction);
        }
        return std::move(groups_);
    }

private:
    bool can_read(Signal source) const {
        return datapath_.format(source).width <= most_packed_bits &&
               !(source.kind == Signal::Kind::let && is_array_[source.index]);
    }

    void consider(Signal target, const Sum& sum, Bits kept) {
        const Format format{sum.format.width - sum.format.fraction + kept, kept, true};
        if (format.width > 64 || plain_cost(sum) < least_row_cost) return;
        DenseSum dense{
            {target, format, scaled(sum.constant, sum.constant_shift - sum.format.fraction)},
            plain_cost(sum)};
        std::map<Signal, Rational> weights;
        for (const Addend& addend : sum.addends) {
            if (!can_read(addend.source)) return;
            Rational& weight = weights[addend.source];
            weight += weight_of(datapath_, sum, addend);
            dense.places = std::max(dense.places, fraction_bits(weight));
        }
        for (const auto& [source, weight] : weights) {
            const Integer code = scaled(weight, dense.places).get_num();
            if (bit_length(code) > most_packed_bits) return;
            dense.weights[source] = code.get_si();
        }
        add(std::move(dense));
    }

    void add(DenseSum sum) {
        if (!suits_group(sum)) {
            groups_.emplace_back();
            columns_.clear();
            weights_ = 0;
        }
        for (const auto& entry : sum.weights) columns_.insert(entry.first);
        weights_ += sum.weights.size();
        groups_.back().push_back(std::move(sum));
    }

    /// A group's columns must be ready before its first row, and its table stays a third full.
    bool suits_group(const DenseSum& sum) const {
        if (groups_.empty()) return false;
        const std::vector<DenseSum>& group = groups_.back();
        const Signal first = group.front().row.target;
        std::size_t columns = columns_.size();
        for (const auto& [source, weight] : sum.weights) {
            if (first.kind == Signal::Kind::let && source >= first) return false;
            columns += columns_.contains(source) ? 0 : 1;
        }
        return columns <= table_lanes * 2 ||
               (3 * sum.weights.size() >= columns && 3 * weights_ >= group.size() * columns);
    }

    const Datapath& datapath_;
    const std::vector<bool>& is_array_;
    std::vector<std::vector<DenseSum>> groups_;
    /// Of the last group.
    std::set<Signal> columns_;
    std::size_t weights_ = 0;
};

/// Cuts weights into lanes, for one way of cutting the values into planes.
class LaneCutter {
public:
    explicit LaneCutter(const PackedLayer& layer) : layer_(layer) {
        for (const Format& format : layer.formats) {
            for (std::size_t plane = 0; plane < layer.planes; ++plane) {
                const Integer reach = layer.reach(format, plane);
                reaches_.push_back(std::min(reach, Integer(Integer(1) << 32)).get_si());
            }
        }
    }

    /// The most pieces that a tick can have.
    std::size_t pieces() const { return reaches_.size() - std::ranges::count(reaches_, 0); }

    /// The fewest lanes whose products fit, or none.
    std::vector<Lane> cut(const DenseSum& sum) const {
        std::vector<std::int64_t> rest;
        for (const Signal column : layer_.columns)
            rest.push_back(sum.weights.contains(column) ? sum.weights.at(column) : 0);
        std::vector<Lane> lanes;
        for (Bits exponent = -sum.places; lanes.size() < table_lanes;) {
            if (std::optional<Lane> top = lane_of(rest, exponent, 1)) {
                lanes.push_back(std::move(*top));
                return lanes;
            }
            const Bits taken = take_low_lane(rest, exponent, lanes);
            if (taken == 0) break;
            exponent += taken;
        }
        return {};
    }

private:
    /// Moves as many low bits as fit to a new lane, and returns how many. Digits have either sign,
    /// which keeps their sums small.
    Bits take_low_lane(std::vector<std::int64_t>& weights, Bits exponent,
                       std::vector<Lane>& lanes) const {
        std::vector<std::int64_t> digits(weights.size());
        for (Bits bits = digit_bits; bits > 1; --bits) {
            const std::int64_t half = std::int64_t{1} << (bits - 1);
            for (std::size_t i = 0; i < digits.size(); ++i)
                digits[i] = ((weights[i] + half) & (2 * half - 1)) - half;
            std::optional<Lane> lane = lane_of(digits, exponent, spare_of_low_lanes);
            if (!lane) continue;
            for (std::size_t i = 0; i < digits.size(); ++i)
                weights[i] = (weights[i] - digits[i]) >> bits;
            lanes.push_back(std::move(*lane));
            return bits;
        }
        return 0;
    }

    std::optional<Lane> lane_of(const std::vector<std::int64_t>& digits, Bits exponent,
                                std::int64_t spare) const {
        const auto is_wide = [](std::int64_t digit) { return digit != std::int16_t(digit); };
        if (std::ranges::any_of(digits, is_wide)) return {};
        Lane lane{{digits.begin(), digits.end()}, exponent};
        for (std::size_t plane = 0; plane < layer_.planes; ++plane) {
            std::int64_t up = 0, down = 0;
            for (std::size_t i = 0; i < digits.size(); ++i) {
                const std::int64_t size = std::abs(digits[i]) * reaches_[i * layer_.planes + plane];
                const bool either = layer_.formats[i].is_signed && plane + 1 == layer_.planes;
                if (either || digits[i] > 0) up += size;
                if (either || digits[i] < 0) down += size;
                if (std::max(up, down) > INT32_MAX - spare) return {};
            }
            lane.reach.push_back(std::max(up, down));
        }
        return lane;
    }

    /// Room for what is carried from the lanes below.
    static constexpr std::int64_t spare_of_low_lanes = 1 << 26;

    const PackedLayer& layer_;
    /// By column, and then by plane.
    std::vector<std::int64_t> reaches_;
};

/// Gives the layer its rows, and returns about the instructions that they take; 0 if some do not
/// fit.
std::size_t add_rows(const std::vector<DenseSum>& sums, PackedLayer& layer) {
    const LaneCutter cutter(layer);
    std::size_t lanes = 0;
    for (const DenseSum& sum : sums) {
        PackedRow& row = layer.rows.emplace_back(sum.row);
        row.lanes = cutter.cut(sum);
        if (row.lanes.empty()) return 0;
        lanes += row.lanes.size();
    }
    const std::size_t tables = (lanes + table_lanes - 1) / table_lanes;
    return (tables * 28 + 12) * cutter.pieces() + tables * 64 * layer.planes;
}

std::optional<PackedLayer> quickest_layer(const Datapath& datapath,
                                          const std::vector<DenseSum>& sums) {
    std::set<Signal> columns;
    std::size_t least_cost = 0;
    for (const DenseSum& sum : sums) {
        for (const auto& entry : sum.weights) columns.insert(entry.first);
        least_cost += sum.plain_cost;
    }
    Bits fraction = 0, whole = 0;
    std::vector<Format> formats;
    for (const Signal column : columns) {
        Format& format = formats.emplace_back(datapath.format(column));
        if (!format.is_signed && !is_at_most_one(datapath, column))
            format = {format.width + 1, format.fraction, true};
        fraction = std::max(fraction, format.fraction);
        whole = std::max(whole, whole_bits(format));
    }
    std::optional<PackedLayer> best;
    const Bits bits = std::max<Bits>(fraction + whole, 1);
    for (Bits planes = 1; planes <= std::min<Bits>(most_planes, bits); ++planes) {
        PackedLayer layer{{columns.begin(), columns.end()},
                          formats,
                          fraction,
                          static_cast<std::size_t>(planes),
                          (bits + planes - 1) / planes};
        const std::size_t cost = layer.plane_bits < 31 ? add_rows(sums, layer) : 0;
        if (cost == 0 || cost >= least_cost) continue;
        least_cost = cost;
        best = std::move(layer);
    }
    return best;
}

}  // namespace

Bits PackedLayer::first_bit(const Format& column, std::size_t plane) const {
    return static_cast<Bits>(plane) * plane_bits - (fraction - column.fraction);
}

Integer PackedLayer::reach(const Format& column, std::size_t plane) const {
    const Bits first = first_bit(column, plane);
    const bool is_top = plane + 1 == planes;
    if (!is_top && first + plane_bits <= 0) return 0;
    const Integer largest = floor(scaled(1, column.fraction + whole_bits(column) - first));
    const Integer mask = (Integer(1) << plane_bits) - 1;
    if (column.is_signed) return is_top ? std::max(largest, Integer(1)) : mask;
    if (first >= column.width) return 0;
    return is_top ? largest : std::min(largest, mask);
}

std::vector<PackedLayer> pack(const Datapath& datapath, const std::vector<bool>& is_array) {
    std::vector<PackedLayer> layers;
    for (const std::vector<DenseSum>& group : Grouping(datapath, is_array).run()) {
        if (std::optional<PackedLayer> layer = quickest_layer(datapath, group))
            layers.push_back(std::move(*layer));
    }
    return layers;
}

}  // namespace satlin::c
