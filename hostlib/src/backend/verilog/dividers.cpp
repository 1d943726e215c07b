#include "backend/verilog/dividers.hpp"

#include <algorithm>
#include <numeric>

namespace satlin {

Bits operand_bits(const Datapath& datapath, const Addend& operand) {
    const Format& format = datapath.format(operand.source);
    return format.width + operand.shift + (format.is_signed ? 0 : 1);
}

std::vector<std::size_t> division_depths(const Datapath& datapath) {
    std::vector<std::size_t> depths;
    depths.reserve(datapath.lets.size());
    for (const Sum& let : datapath.lets) {
        std::size_t depth = 0;
        for (const Addend& addend : let.addends) {
            if (addend.source.kind == Signal::Kind::let)
                depth = std::max(depth, depths[addend.source.index]);
        }
        depths.push_back(depth + (let.operation == Operation::quotient ? 1 : 0));
    }
    return depths;
}

std::uint64_t stepped_clocks(const Datapath& datapath) {
    const std::vector<std::size_t> depths = division_depths(datapath);
    std::vector<Bits> clocks(depths.size() + 1);
    for (std::size_t i = 0; i < depths.size(); ++i) {
        const Sum& let = datapath.lets[i];
        if (let.operation != Operation::quotient) continue;
        clocks[depths[i]] =
            std::max(clocks[depths[i]], operand_bits(datapath, let.addends.front()) + 2);
    }
    return std::accumulate(clocks.begin(), clocks.end(), Bits{1});
}

}  // namespace satlin
