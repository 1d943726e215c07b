// The net, as the core sees it. start/run_net.cpp binds these to the emitted C.
#pragma once

#include "net/satlin_net.h"

namespace satlin::firmware::net {

void reset();
satlin_status status();
/// The code must be in the input's range.
void set_input(uint32_t input, uint32_t code);
/// The net must be running. Returns how many ticks it took.
uint32_t run(uint32_t count);

// As in the emitted C. Each is 0 outside the state.
uint32_t word(uint32_t neuron, uint32_t index);
bool is_live(uint32_t neuron);
uint32_t tail_height(uint32_t tail);
uint32_t tail_digit(uint32_t tail, uint32_t place);

/// Whether the last tick tried was not taken.
inline bool has_refused() {
    const satlin_status now = status();
    return now == SATLIN_OUT_OF_SPACE || now == SATLIN_ZERO_DENOMINATOR ||
           now == SATLIN_PAST_HORIZON;
}

}  // namespace satlin::firmware::net
