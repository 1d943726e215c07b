#pragma once

#include "satlin/datapath/datapath.hpp"
#include "verify/rtl/yosys.hpp"

namespace satlin::checking {

/// Whether the module of a satlin_tail's `instance` is this tail under any legal order of moves,
/// peeks and resets. Its files are named after `job`.
///
/// It follows one digit, at an address that is left unknown, so it takes about the same time at
/// any capacity. With no `depth` it is an induction, which holds for the whole tail but is
/// `unknown` if it fails. Otherwise it decides the runs that hold no more digits than that.
Verdict prove_tail(const Provers& provers, const std::string& job, const std::string& instance,
                   const Tail& tail, std::optional<std::uint64_t> depth = {});

}  // namespace satlin::checking
