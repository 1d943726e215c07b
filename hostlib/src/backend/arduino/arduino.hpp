#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

/// The state to which a machine's stacks are cut by default. An Uno has 2 KiB for everything.
inline constexpr std::uint64_t arduino_state_bytes = 512;

/// The net's emitted C as an Arduino library, with a sketch that runs it from the serial monitor.
/// `ports` is null unless the C has a model's header.
std::vector<EmittedFile> arduino_library(std::vector<EmittedFile> c_files, const Datapath& datapath,
                                         const ModelPorts* ports);

}  // namespace satlin
