#pragma once

#include "backend/c/c.hpp"
#include "satlin/net/ports.hpp"

namespace satlin {

/// NAME_model.h, which runs the net of `emit_c` in its model's units. docs/c.md describes it.
EmittedFile emit_c_model(const Datapath& datapath, const ModelPorts& ports, const std::string& name,
                         const std::string& promise = {});

}  // namespace satlin
