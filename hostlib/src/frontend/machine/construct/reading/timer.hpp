#pragma once

#include "frontend/machine/construct/reading/stack_bank.hpp"

namespace satlin::reading {

/// Waits out whole cycles of the input, whose length n it does not know, in O(log n) bits.
///
/// It counts up until `last`, which is 1 once a cycle, and then down to zero. That reflects its
/// place in the cycle, so doing it twice comes back to the same place. The signal returned pulses
/// kn - 2 ticks after `start` does, for some k, and within 4n + 4 ticks.
Signal cycle_timer(Wiring& wiring, const Form& start, const Form& last);

}  // namespace satlin::reading
