#pragma once

#include <string>
#include <vector>

namespace satlin {

/// A signal in memory, in the source's own units.
struct SignalArray {
    /// What messages call it.
    std::string name = "the array";
    /// Sequence after sequence, and in each row after row.
    std::vector<double> samples;
    /// The rows in each sequence.
    std::vector<std::size_t> lengths;
};

}  // namespace satlin
