#pragma once

#include <ostream>

#include "satlin/check/verdict.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// Runs a counterexample in exact rationals, from the nets' initial states, and writes it as a VCD.
/// `checked` may be null. Otherwise its neurons, truncated to any `bits`, are shown too, each with
/// "checked_" before its name.
void write_waveform(std::ostream& out, const Counterexample& found, const Net& reference,
                    const Net* checked = nullptr, std::optional<Bits> bits = {});

}  // namespace satlin
