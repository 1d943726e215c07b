#pragma once

namespace satlin::sim {

/// By default a context starts a thread for every core.
struct SerialContext : VerilatedContext {
    SerialContext() { threads(1); }
};

}  // namespace satlin::sim
