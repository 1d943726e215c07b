#pragma once

#include <map>

#include "backend/c/layout.hpp"

namespace satlin::c {

/// The packed layers' part of `step`.
struct PackedText {
    explicit PackedText(const StateLayout& layout);

    /// The tables and the working space, for the top of the function.
    std::string declarations;
    /// For each packed let or neuron, the statements that define its sum. They must come in order.
    std::map<Signal, std::string> sums;
};

}  // namespace satlin::c
