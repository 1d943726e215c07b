#pragma once

#include "satlin/datapath/datapath.hpp"

namespace satlin {

/// Stepped dividers find one bit in each clock. Their array is ready only some clocks after
/// `i_tick` rises, and its inputs must hold still until then.
enum class Dividers : std::uint8_t { at_once, stepped };

/// The signed bits of a quotient's operand.
Bits operand_bits(const Datapath& datapath, const Addend& operand);

/// For each let, how many quotients in series lead to it, itself included. The quotients of one
/// depth are divided together.
std::vector<std::size_t> division_depths(const Datapath& datapath);

/// The clocks of a tick of the parallel array with stepped dividers.
std::uint64_t stepped_clocks(const Datapath& datapath);

}  // namespace satlin
