// The board layer: all that the portable core asks of a chip. docs/firmware.md says how to port it.
// A pin is a number from 0 to 31, and a set of pins is a mask. No function here may wait long.
#pragma once

#include <stdint.h>

namespace satlin::firmware {

/// Five rows of five lights, with bit 4 on the left.
struct Picture {
    enum Row : uint8_t { first_stack, second_stack, outputs, word, lamps };
    enum Lamp : uint8_t { missed = 1, out_of_space = 2, halted = 4, answered = 8, heartbeat = 16 };

    uint8_t rows[5] = {};
};

/// Analog levels run from 0 to this.
inline constexpr uint32_t full_level = 1024;

namespace board {

// Every board has these.

/// Starts the clocks, the timer, and the UART at SATLIN_BAUD.
void start();
/// Counts up at the board file's `timer_hz`, and wraps at 2^32.
uint32_t now();
/// False if no byte has come.
bool receive(uint8_t& byte);
/// False if the UART has no room yet.
bool send(uint8_t byte);
void use_pins(uint32_t inputs, uint32_t outputs);
uint32_t read_pins();
void write_pins(uint32_t mask, uint32_t levels);

// A board may leave these out, and they then do nothing.

/// Has the hardware remember this pin's edges, so that a pulse between two polls is not lost.
void latch_edges(uint32_t pin, bool falling);
/// Whether there has been such an edge since the last call.
bool take_edge();
/// Bit 0 while button A is down, and bit 1 for B.
uint32_t buttons();
/// Called about every 2 ms, so that it can scan a matrix.
void show(const Picture& picture);
/// For the pins that the board file lists under `adc`.
uint32_t read_analog(uint32_t pin);
/// For those under `pwm`.
void write_analog(uint32_t pin, uint32_t level);

}  // namespace board
}  // namespace satlin::firmware

// The start-up code in start/ has the first two, and calls the third for every interrupt.
extern "C" void satlin_mask_interrupts();
extern "C" void satlin_unmask_interrupts();
extern "C" void satlin_interrupt();
