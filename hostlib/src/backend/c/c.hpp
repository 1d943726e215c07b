#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

inline constexpr Bits max_c_state_bits = Bits{1} << 33;

/// C99 with no heap, floating point or library calls, which docs/c.md describes: NAME.h, NAME.c,
/// and the headers that all nets share. Throws LimitError past `max_c_state_bits`. The header
/// opens with `promise`, which is a Guarantee's text.
std::vector<EmittedFile> emit_c(const Datapath& datapath, const std::string& name,
                                const std::string& promise = {});

enum class CForm : std::uint8_t {
    fastest,  ///< Follows the Plan's tick graph, if it can, or else packs the dense layers.
    sums      ///< Writes out each of the Datapath's sums.
};

std::vector<EmittedFile> emit_c_as(const Datapath& datapath, const std::string& name, CForm form,
                                   const std::string& promise = {});

/// Whether `emit_c` gives the form that follows the graph.
bool c_follows_graph(const Datapath& datapath);

/// The size of `emit_c`'s state, where each integer is aligned to its own size.
std::uint64_t c_state_bytes(const Datapath& datapath);

}  // namespace satlin
