#pragma once

#include "model.hpp"

namespace satlin::sim {

struct Handshake {
    bool in_ready = false;
    bool out_valid = false;
    /// The module has called $finish, $stop or $fatal.
    bool has_finished = false;
};

/// Any module with a core's ports. `clock` gives edges, and the probes are the outputs.
class WordPortModel : public Model {
public:
    /// Sets the two signals, and lets the logic settle.
    virtual Handshake offer(bool in_valid, bool out_ready) = 0;
};

}  // namespace satlin::sim
