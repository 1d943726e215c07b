#pragma once

#include <algorithm>

#include "satlin/board/board.hpp"
#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// What `build_image` is likely to find. It knows nothing of clock rates or placement.
struct BoardEstimate {
    struct Resource {
        /// As among an Image's figures, such as "logic_cells".
        std::string key;
        std::uint64_t needed = 0;
        std::uint64_t available = 0;

        bool fits() const { return needed <= available; }
    };

    /// "parallel", "folded" or "firmware".
    std::string form;
    std::vector<Resource> resources;
    /// An FPGA's clocks a tick or, very roughly, a microcontroller's instructions.
    std::uint64_t tick_cost = 1;

    bool fits() const { return std::ranges::all_of(resources, &Resource::fits); }
};

/// Counts the Datapath's parts, and starts no tool. The costs of the parts were fitted to real
/// builds; docs/report.md says how near they come. Throws LimitError for a net that no image holds.
BoardEstimate estimate_fit(const Datapath& datapath, const Board& board);

}  // namespace satlin
