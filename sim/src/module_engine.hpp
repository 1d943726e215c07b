#pragma once

#include "backend/verilog/user_module.hpp"
#include "satlin/sim/rtl_engine.hpp"

namespace satlin {

/// A user's module under Verilator, through the core's ports alone. So `value` has only the
/// outputs, and `state` throws InputError. At a fault it stops as if it had halted.
class ModuleEngine : public Engine {
public:
    /// Ends the run, and says what the module did wrong, if anything.
    virtual std::optional<std::string> finish() = 0;
};

/// With `compares`, every word and flag must be the Datapath's. An Engine has one word inside at a
/// time, so a second copy of the module then gets the same words in bursts, with random stalls.
/// Throws InputError, with a file and a line, if the module cannot be read or has other ports.
std::unique_ptr<ModuleEngine> make_module_engine(const Datapath& datapath,
                                                 const verilog::UserModule& module, bool compares,
                                                 const SimOptions& options = {});

}  // namespace satlin
