#pragma once

#include "satlin/emit/folded.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

/// All that `emit --to verilog` writes: an array's files, NAME_core.sv, which puts ready/valid
/// handshakes around it, NAME_axis.sv, and NAME.f, which lists them. A net with multi-bit inputs
/// also gets the SPI port. NAME_tb.sv and NAME_checker.sv are for simulation.
/// The array is `folded` if that is given, and comes with its weight image, NAME.weights, and its
/// shape, NAME_shape.json. A model's `ports` give the streams their units and their rows.
std::vector<EmittedFile> emit_core(const Datapath& datapath, const std::string& name,
                                   const std::optional<FoldedArray>& folded = {},
                                   const std::string& promise = {},
                                   const ModelPorts* ports = nullptr);

}  // namespace satlin
