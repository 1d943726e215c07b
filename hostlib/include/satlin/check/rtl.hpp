#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin {

inline constexpr std::uint64_t default_rtl_depth = 8;

/// Checks with Yosys and ABC that an array's SystemVerilog does what `datapath` does, clock for
/// clock, from any power-on state, and however it is reset, ticked and peeked.
///
/// `files` are what `emit_verilog` gave for this `name`, edited or not. A tail with room for more
/// than `depth` further digits is followed only while it has no more than that.
/// Throws InputError if Yosys refuses the files, and LimitError if a tool is missing.
CheckResult check_rtl(const Datapath& datapath, const std::string& name,
                      std::span<const EmittedFile> files, const CheckLimits& limits = {},
                      std::uint64_t depth = default_rtl_depth);

/// The SystemVerilog files that were written to `folder` for this Datapath, as they are now.
std::vector<EmittedFile> read_rtl(const Datapath& datapath, const std::string& name,
                                  const std::filesystem::path& folder);

}  // namespace satlin
