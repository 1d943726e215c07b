#pragma once

#include "satlin/emit/folded.hpp"

namespace satlin {

/// All that `emit --to verilog` writes: an array's files, NAME_core.sv, which puts ready/valid
/// handshakes around it, and the self-checking NAME_tb.sv. A net with multi-bit inputs also gets
/// the SPI port. The array is `folded` if that is given, and comes with its weight image,
/// NAME.weights, and its shape, NAME_shape.json.
std::vector<EmittedFile> emit_core(const Datapath& datapath, const std::string& name,
                                   const std::optional<FoldedArray>& folded = {},
                                   const std::string& promise = {});

}  // namespace satlin
