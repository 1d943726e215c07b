#include "report/layer_widths.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "ir/layers.hpp"

namespace satlin {
namespace {

/// The bits of the widest multiplier with its sign, on the grid of the finest in its sum.
Bits weight_bits(const Datapath& datapath, const Sum& sum) {
    std::optional<Bits> lowest;
    Bits highest = std::numeric_limits<Bits>::min();
    for (const Addend& addend : sum.addends) {
        const Bits place = addend.shift + datapath.format(addend.source).fraction;
        lowest = std::min(place, lowest.value_or(place));
        highest = std::max(highest, place + bit_length(addend.multiplier));
    }
    return lowest ? highest - *lowest + 1 : 0;
}

}  // namespace

Json layer_widths(const Datapath& datapath) {
    constexpr std::array operations{"sum", "product", "quotient", "and", "clamp", "curve"};
    const Net& net = datapath.net();
    Json rows = Json::array();
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (const Layer& layer : layers_of(net)) {
        for (const Signal signal : layer.rows) {
            const bool is_let = signal.kind == Signal::Kind::let;
            const Sum& sum =
                is_let ? datapath.lets[signal.index] : datapath.registers[signal.index].sum;
            const std::string name = net.layers.empty() ? "all" : layer.name;
            const char* kind =
                is_let ? operations.at(static_cast<std::size_t>(sum.operation)) : "register";
            const auto [place, is_new] = places.emplace(std::pair(name, kind), rows.size());
            if (is_new) rows.push_back({{"name", name}, {"operation", kind}});
            Json& row = rows[place->second];
            const auto raise = [&](const char* key, Bits bits) {
                row[key] = std::max(row.value(key, Bits{0}), bits);
            };
            const bool has_weights = !is_let || !net.lets[signal.index].has_operands();
            row["rows"] = row.value("rows", 0U) + 1;
            row["weights"] = row.value("weights", 0U) + (has_weights ? sum.addends.size() : 0);
            raise("weight_bits", has_weights ? weight_bits(datapath, sum) : 0);
            raise("bits", datapath.format(signal).width);
            raise("fraction_bits", datapath.format(signal).fraction);
            raise("accumulator_bits", sum.format.width);
        }
    }
    return rows;
}

}  // namespace satlin
