#pragma once

#include "backend/verilog/verilog.hpp"
#include "satlin/net/ports.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin::verilog {

/// A signed sample in TDATA. It is `base + factor * code`, where `code` is on the core's port, and
/// its value in the user's units is that times `step`.
struct StreamSample {
    std::string name;
    Rational step;
    Integer base;
    Integer factor;
    /// The codes that are in range.
    Integer first_code, last_code;
};

/// One direction's TDATA, with the first sample lowest.
struct Beat {
    std::vector<StreamSample> samples;
    /// The width of each sample: 8, 16, 32, 64 or more whole bytes.
    Bits sample_bits = 8;

    /// A net with no inputs, or no outputs, still has a byte.
    Bits bits() const { return sample_bits * std::max<Bits>(1, std::ssize(samples)); }
};

/// The conversions between the user's values and the core's codes, which lose nothing.
struct StreamFormat {
    StreamFormat(const Datapath& datapath, const ModelPorts& ports);

    /// Makes a list of each sample's `name`, `port`, `first_bit`, `bits` and `step`.
    void describe(Json& samples) const;

    Beat in, out;
};

/// NAME_axis.sv, which puts AXI4-Stream ports on NAME_core, and the modules that it needs.
std::vector<EmittedFile> emit_axis(const Datapath& datapath, const ArrayNames& names,
                                   const ModelPorts& ports, bool has_write_port);

}  // namespace satlin::verilog
