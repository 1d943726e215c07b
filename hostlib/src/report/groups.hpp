#pragma once

#include <map>

#include "satlin/precision/plan.hpp"

namespace satlin::page {

/// A net with its signals gathered into so few groups that a drawing of them can be read.
struct Groups {
    struct Group {
        std::string label;
        /// "input", "neuron", "stack", "output" or "let".
        std::string role;
        std::vector<std::size_t> slots;
    };

    /// The weights from one group into another.
    struct Bundle {
        std::size_t positive = 0;
        std::size_t negative = 0;
    };

    std::vector<Group> groups;
    /// By the group that is read, and the one that reads it.
    std::map<std::pair<std::size_t, std::size_t>, Bundle> bundles;
    /// For the reader. Empty if each signal stands alone.
    std::string method;
};

Groups group_signals(const Plan& plan);

}  // namespace satlin::page
