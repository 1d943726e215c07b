#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

inline constexpr std::uint64_t default_rtl_depth = 8;

/// Checks that a core's SystemVerilog, parallel or folded, does what `datapath` does, from any
/// power-on state, and however it is reset, stalled and peeked.
///
/// `files` are what was emitted for this `name` and these `ports`, edited or not. It is `bounded`
/// if one is missing or was edited in a way that the proof does not cover, or if a tail can be
/// proved only until it has gained `depth` digits. Throws InputError if Yosys refuses the files,
/// and LimitError if a tool is missing or fails.
CheckResult check_rtl(const Datapath& datapath, const std::string& name,
                      std::span<const EmittedFile> files, const CheckLimits& limits = {},
                      std::uint64_t depth = default_rtl_depth, const ModelPorts* ports = nullptr);

/// The files in `folder` that bear on this core, as they are now.
std::vector<EmittedFile> read_rtl(const Datapath& datapath, const std::string& name,
                                  const std::filesystem::path& folder);

}  // namespace satlin
