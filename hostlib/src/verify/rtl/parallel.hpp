#pragma once

#include "verify/rtl/yosys.hpp"
#include "verify/symbolic/proofs.hpp"

namespace satlin::checking {

/// Whether a parallel array's registers, flags and peeks are right, and it asks its tails only for
/// the Datapath's moves, whichever digits they show. Any `sums` are taken to be right.
bool prove_parallel(const Provers& provers, const symbolic::Design& design,
                    const std::vector<symbolic::SumWire>& sums);

/// A run in which the array goes wrong, with `depth` more digits in a tail at most. It is `refuted`
/// or `unknown`.
CheckResult find_wrong_run(const Provers& provers, const symbolic::Design& design,
                           std::uint64_t depth);

}  // namespace satlin::checking
