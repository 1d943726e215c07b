// Between the net's inputs and outputs and the board's pins.
#pragma once

#include "core/config.hpp"

namespace satlin::firmware {

void claim_pins(const Config& config);

/// `levels` is from `board::read_pins`. An input with no pin is at the low end of its range.
void sample_inputs(const Config& config, uint32_t levels);

/// Sets one input to an end of its range.
void set_line(const Config& config, uint32_t input, bool on);

/// Whether the output is 1/2 or more.
bool is_on(const OutputLine& output);

void drive_outputs(const Config& config);

}  // namespace satlin::firmware
