#pragma once

#include <map>

#include "target/fpga/chip.hpp"

namespace satlin::fpga {

/// Fills in the placeholders of satlin_ice40_clock.sv, in a routed design in icestorm's text form.
/// `places` has nextpnr's place, such as X1/Y30/lc3, for each of that module's cells.
void set_clock(std::string& design, const std::map<std::string, std::string>& places,
               const Chip& chip, const FpgaClock& clock);

}  // namespace satlin::fpga
