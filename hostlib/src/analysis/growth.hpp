#pragma once

#include <limits>

#include "satlin/net/net.hpp"

namespace satlin {

inline constexpr Bits no_ceiling = std::numeric_limits<Bits>::max();

struct GrowthBound {
    /// No more fraction bits are needed within the horizon.
    Bits bits = 0;
    /// No more than this many are gained in a tick, in the long run. If 0, `bits` holds for ever.
    Bits per_tick = 0;
};

/// Bounds each neuron's fraction bits in a dyadic net of the first order by counting them.
/// `ceilings` are bounds already proved, by neuron.
std::vector<GrowthBound> bound_growth(const Net& net, std::uint64_t ticks,
                                      const std::vector<Bits>& ceilings);

}  // namespace satlin
