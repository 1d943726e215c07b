#include <algorithm>
#include <set>

#include "backend/c/kernels.hpp"
#include "ir/datapath/operations.hpp"

namespace satlin::c {
namespace {

using Lane = PackedLayer::Lane;
using PackedForm = PackedLayer::Form;

constexpr Bits most_planes = 8;

/// A row's weights on the columns' values, as multiples of 2^-places.
struct WholeWeights {
    Bits places = 0;
    std::vector<std::int64_t> codes;
};

Bits whole_bits(const Format& format) {
    return format.is_signed ? format.width - format.fraction - 1 : 0;
}

/// Nothing if they are too wide to pack.
std::optional<WholeWeights> whole_weights(const PackedLayer& layer, const Row& row) {
    WholeWeights whole;
    std::vector<Rational> weights(layer.columns.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
        const auto own = row.weights.find(layer.columns[i]);
        if (own == row.weights.end()) continue;
        weights[i] = scaled(own->second, layer.formats[i].fraction - row.format.fraction);
        whole.places = std::max(whole.places, fraction_bits(weights[i]));
    }
    for (const Rational& weight : weights) {
        const Integer code = scaled(weight, whole.places).get_num();
        if (bit_length(code) > most_packed_bits) return {};
        whole.codes.push_back(code.get_si());
    }
    return whole;
}

/// Cuts weights into lanes, for one way of cutting the values into planes.
class LaneCutter {
public:
    explicit LaneCutter(const PackedLayer& layer)
        : layer_(layer),
          is_long_(layer.form == PackedForm::long_constants),
          digit_bits_(is_long_                 ? 32
                      : layer.is_written_out() ? 24
                                               : 16) {
        for (const Format& format : layer.formats) {
            for (std::size_t plane = 0; plane < layer.planes; ++plane) {
                const Integer reach = layer.reach(format, plane);
                reaches_.push_back(std::min<Integer>(reach, Integer(1) << 31).get_si());
            }
        }
    }

    /// The most pieces that a tick can have.
    std::size_t pieces() const { return reaches_.size() - std::ranges::count(reaches_, 0); }

    /// The products in a lane that are not 0.
    std::size_t products(const Lane& lane) const {
        std::size_t count = 0;
        for (std::size_t i = 0; i < reaches_.size(); ++i)
            count += reaches_[i] != 0 && lane.digits[i / layer_.planes] != 0 ? 1 : 0;
        return count;
    }

    /// The fewest lanes whose products fit, or none.
    std::vector<Lane> cut(const WholeWeights& sum) const {
        std::vector<std::int64_t> rest = sum.codes;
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
    /// Moves as many low bits as fit to a new lane, and returns how many.
    Bits take_low_lane(std::vector<std::int64_t>& weights, Bits exponent,
                       std::vector<Lane>& lanes) const {
        std::vector<std::int64_t> digits(weights.size());
        for (Bits bits = digit_bits_; bits > 1; --bits) {
            for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = low_digit(weights[i], bits);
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
        const auto is_wide = [&](std::int64_t digit) {
            return (digit < 0 ? ~digit : digit) >> (digit_bits_ - 1) != 0;
        };
        if (std::ranges::any_of(digits, is_wide)) return {};
        Lane lane{{digits.begin(), digits.end()}, exponent};
        for (std::size_t plane = 0; plane < layer_.planes; ++plane) {
            std::int64_t up = 0, down = 0;
            for (std::size_t i = 0; i < digits.size(); ++i) {
                const std::int64_t piece = reaches_[i * layer_.planes + plane];
                if (piece > INT32_MAX && digits[i] != 0) return {};
                const std::int64_t size = std::abs(digits[i]) * piece;
                const bool either = layer_.formats[i].is_signed && plane + 1 == layer_.planes;
                if (either || digits[i] > 0) up += size;
                if (either || digits[i] < 0) down += size;
                if (std::max(up, down) > (is_long_ ? most_long_reach : INT32_MAX - spare))
                    return {};
            }
            lane.reach.push_back(std::max(up, down));
        }
        return lane;
    }

    /// Room for what is carried from the lanes below.
    static constexpr std::int64_t spare_of_low_lanes = 1 << 26;

    /// A product from each of `most_planes` planes, and a carry, then add up in 63 bits.
    static constexpr std::int64_t most_long_reach = std::int64_t{1} << 59;

    const PackedLayer& layer_;
    bool is_long_;
    Bits digit_bits_;
    /// By column, and then by plane.
    std::vector<std::int64_t> reaches_;
};

/// Gives the layer its lanes and its cost. False if they do not fit. The costs of 32-bit products
/// are fitted to a Cortex-M0.
bool add_lanes(const Core& core, const std::vector<WholeWeights>& rows, PackedLayer& layer) {
    const LaneCutter cutter(layer);
    std::size_t lanes = 0, products = 0;
    for (const WholeWeights& row : rows) {
        const std::vector<Lane>& own = layer.rows.emplace_back().lanes = cutter.cut(row);
        if (own.empty()) return false;
        lanes += own.size();
        for (const Lane& lane : own) products += cutter.products(lane);
    }
    const std::size_t tables = (lanes + table_lanes - 1) / table_lanes;
    if (layer.form == PackedForm::long_constants) {
        layer.cost = (core.long_product + 1) * static_cast<double>(products) +
                     static_cast<double>(2 * lanes * layer.planes + cutter.pieces());
        return true;
    }
    layer.cost = static_cast<double>(
        layer.is_written_out() ? 4 * products + 2 * lanes * layer.planes
                               : (tables * 28 + 12) * cutter.pieces() + tables * 64 * layer.planes);
    return true;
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

std::optional<PackedLayer> packed_layer(const Datapath& datapath, const Core& core,
                                        std::span<const Row> rows, PackedForm form) {
    std::set<Signal> columns;
    for (const Row& row : rows) {
        for (const auto& entry : row.weights) columns.insert(entry.first);
    }
    PackedLayer shape{.form = form, .columns = {columns.begin(), columns.end()}};
    Bits whole = 0;
    for (const Signal column : columns) {
        Format& format = shape.formats.emplace_back(datapath.format(column));
        if (!format.is_signed && !is_at_most_one(datapath, column))
            format = {format.width + 1, format.fraction, true};
        shape.fraction = std::max(shape.fraction, format.fraction);
        whole = std::max(whole, whole_bits(format));
    }
    std::vector<WholeWeights> weights;
    for (const Row& row : rows) {
        std::optional<WholeWeights> own = whole_weights(shape, row);
        if (!own) return {};
        weights.push_back(std::move(*own));
    }
    std::optional<PackedLayer> best;
    const Bits bits = std::max<Bits>(shape.fraction + whole, 1);
    for (Bits planes = 1; planes <= std::min(most_planes, bits); ++planes) {
        // The cost falls with more planes while they save lanes, and then only rises.
        if (best && static_cast<Bits>(best->planes) + 2 < planes) break;
        // A wider top plane may hold all of a short sample.
        for (Bits fewer = 0; fewer <= (form == PackedForm::constants && planes == 2 ? 4 : 0);
             ++fewer) {
            PackedLayer layer = shape;
            layer.planes = planes;
            layer.plane_bits = (bits + planes - 1) / planes - fewer;
            if (layer.plane_bits > 0 && layer.plane_bits < 31 && add_lanes(core, weights, layer) &&
                (!best || layer.cost < best->cost))
                best = std::move(layer);
        }
    }
    for (std::size_t i = 0; best && i < rows.size(); ++i)
        best->rows[i].row = rows[i].without_weights();
    return best;
}

}  // namespace satlin::c
