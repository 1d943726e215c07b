#include "backend/c/packed.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "ir/datapath/operations.hpp"
#include "ir/layers.hpp"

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

/// Nothing if the sum is too wide to pack, or too quick to gain by it.
std::optional<DenseSum> dense_sum(const Datapath& datapath, const std::vector<bool>& is_array,
                                  Signal target) {
    const auto is_in_array = [&](Signal signal) {
        return signal.kind == Signal::Kind::let && is_array[signal.index];
    };
    const Register* const neuron =
        target.kind == Signal::Kind::neuron ? &datapath.registers[target.index] : nullptr;
    const Sum& sum = neuron != nullptr ? neuron->sum : datapath.lets[target.index];
    if (!adds_up(sum) || is_in_array(target)) return {};
    if (neuron != nullptr && (neuron->copy || neuron->low_bits == LowBits::checked)) return {};
    const Bits kept = neuron != nullptr ? neuron->format.fraction : kept_fraction(sum);
    const Format format{sum.format.width - sum.format.fraction + kept, kept, true};
    if (format.width > 64 || plain_cost(sum) < least_row_cost) return {};
    DenseSum dense{{target, format, scaled(sum.constant, sum.constant_shift - sum.format.fraction)},
                   plain_cost(sum)};
    std::map<Signal, Rational> weights;
    for (const Addend& addend : sum.addends) {
        if (datapath.format(addend.source).width > most_packed_bits || is_in_array(addend.source))
            return {};
        Rational& weight = weights[addend.source];
        weight += weight_of(datapath, sum, addend);
        dense.places = std::max(dense.places, fraction_bits(weight));
    }
    for (const auto& [source, weight] : weights) {
        const Integer code = scaled(weight, dense.places).get_num();
        if (bit_length(code) > most_packed_bits) return {};
        dense.weights[source] = code.get_si();
    }
    return dense;
}

std::set<Signal> columns_of(std::span<const DenseSum> sums) {
    std::set<Signal> columns;
    for (const DenseSum& sum : sums) {
        for (const auto& entry : sum.weights) columns.insert(entry.first);
    }
    return columns;
}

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
std::size_t add_rows(std::span<const DenseSum> sums, PackedLayer& layer) {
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
                                          std::span<const DenseSum> sums) {
    const std::set<Signal> columns = columns_of(sums);
    std::size_t least_cost = 0;
    for (const DenseSum& sum : sums) least_cost += sum.plain_cost;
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
    for (const Layer& layer : layers_of(datapath.net())) {
        std::vector<DenseSum> sums;
        std::size_t weights = 0;
        for (const Signal row : layer.rows) {
            if (std::optional<DenseSum> sum = dense_sum(datapath, is_array, row))
                weights += sums.emplace_back(std::move(*sum)).weights.size();
        }
        // Where rows have sources of their own, a few rows at a time make a fuller table.
        const bool is_full = 3 * weights >= sums.size() * columns_of(sums).size();
        for (std::span<const DenseSum> rest = sums; !rest.empty();) {
            const std::size_t count = is_full ? rest.size() : std::min(rest.size(), table_lanes);
            if (std::optional<PackedLayer> packed = quickest_layer(datapath, rest.first(count)))
                layers.push_back(std::move(*packed));
            rest = rest.subspan(count);
        }
    }
    return layers;
}

}  // namespace satlin::c
