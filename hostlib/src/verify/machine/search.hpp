#pragma once

#include "verify/machine/trial.hpp"

namespace satlin::proof {

struct WordSearch {
    std::optional<Fault> fault;
    /// How many runs were made.
    std::size_t runs = 0;
};

/// Looks for a word on which the net goes wrong, on all cores, for about `ticks` ticks in all:
/// words that begin with the leads, then all short words, then the machine's own input, then random
/// ones. The result does not depend on the number of cores.
/// Half as long again goes to words with marks that only the tape's alphabet has.
WordSearch search_words(const Pair& pair, const std::vector<Word>& leads, std::uint64_t ticks,
                        const CheckLimits& limits);

}  // namespace satlin::proof
