#pragma once

#include "satlin/machine/reading.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// A net that starts at 0, takes a word on its inputs, and pulses `valid` with the verdict on
/// `data`. It holds the machine's stacks at two bits a cell, and at most two letters of the word.
///
///     lr        D, V              A letter a tick while V is high.
///     on-line   D, V, and taken   Each letter is held until the output `taken` is high.
///     off-line  D, M              The word over and over, with M high on its first letter.
///
/// With more than two letters D is D0, D1 and so on: the bits of a letter's number, lowest first.
/// Throws InputError for a malformed machine, and LimitError for one too large.
Net reading_net(const ReadingMachine& machine);

/// The net has answered by this tick if the machine stops after `steps` on a word of `length`.
std::uint64_t reading_ticks(Reading reading, std::uint64_t steps, std::size_t length);
/// The same for a machine that `is_compact`.
std::uint64_t compact_reading_ticks(const ReadingMachine& machine, std::uint64_t steps,
                                    std::size_t length);

}  // namespace satlin
