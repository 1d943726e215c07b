#pragma once

#include "ir/sparse_step.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {

struct SearchPlan {
    std::uint64_t ticks = for_ever;
    /// The work allowed for following every signal, roughly in multiplications.
    std::uint64_t work = 0;
    /// The work allowed after that for following only the states with the longest values. That can
    /// find a failure, but proves nothing.
    std::uint64_t greedy_work = 0;
    /// Where both nets start, if not in their initial states.
    std::optional<State> start;
    /// A run ends, with no fault, when the reference's state is not in scope.
    std::function<bool(const SparseState&)> in_scope;
};

/// Follows every signal breadth first, in exact rationals and on all cores, and merges the runs
/// that come to the same pair of states. A failure one tick past `Survey::ticks` is a shortest one.
Survey search_states(const Pairing& pairing, const SearchPlan& plan, const CheckLimits& limits);

/// Follows the one run of a net with no inputs beside its truncation, and leaves to the host engine
/// the ticks in which the stacks keep within `safe_cells`, where nothing can go wrong.
Survey search_long_run(const Pairing& pairing, SearchPlan plan, std::uint64_t safe_cells,
                       const CheckLimits& limits);

}  // namespace satlin::checking
