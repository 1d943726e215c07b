#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

inline constexpr Bits max_c_state_bits = Bits{1} << 33;

/// C99 with no heap, floating point or library calls, which docs/c.md describes: NAME.h, NAME.c,
/// and the two headers that all nets share. Throws LimitError past `max_c_state_bits`.
std::vector<EmittedFile> emit_c(const Datapath& datapath, const std::string& name);

}  // namespace satlin
