// The part of a board's layer that is the same on an nRF51 and an nRF52: the clock, the timer, the
// UART, pin settings and the edge latch. It defines functions, so just one of a layer's files includes it.
#pragma once

#include "boards/chip.hpp"

namespace satlin::firmware::board {
namespace {

namespace clock {
constexpr uintptr_t base = 0x4000'0000, start_crystal = base, crystal_started = base + 0x100;
}

namespace uart {
constexpr uintptr_t base = 0x4000'2000, start_rx = base, start_tx = base + 0x008,
                    rx_ready = base + 0x108, tx_ready = base + 0x11C, interrupt_on = base + 0x304,
                    interrupt_off = base + 0x308, enable = base + 0x500, tx_select = base + 0x50C,
                    rx_select = base + 0x514, rx_data = base + 0x518, tx_data = base + 0x51C,
                    baud_rate = base + 0x524;
constexpr uint32_t enabled = 4, on_rx_ready = 1 << 2, interrupt = 2;
/// The fraction of 16 MHz, in the register's top 20 bits.
constexpr uint32_t baud_setting = ((uint64_t{SATLIN_BAUD} << 20) + 8'000'000) / 16'000'000 << 12;
static_assert(SATLIN_BAUD <= 1'000'000);
}  // namespace uart

namespace gpiote {
constexpr uintptr_t base = 0x4000'6000, event = base + 0x100, config = base + 0x510;
constexpr uint32_t event_mode = 1, on_rise = 1 << 16, on_fall = 2 << 16;
}  // namespace gpiote

namespace timer {
constexpr uintptr_t base = 0x4000'8000, start = base, capture = base + 0x040, mode = base + 0x504,
                    width = base + 0x508, prescaler = base + 0x510, captured = base + 0x540;
constexpr uint32_t bits_32 = 3;
}  // namespace timer

/// An nRF52 has a second port, whose pins are numbered from 32.
namespace gpio {
constexpr uintptr_t base = 0x5000'0000, out = base + 0x504, in = base + 0x510,
                    config = base + 0x700, next_port = 0x300;
constexpr uint32_t input = 0, output = 3, pull_down = 1 << 2, pull_up = 3 << 2;
}  // namespace gpio

ReceivedBytes received;
bool is_sending = false;

void configure_pin(uint32_t pin, uint32_t setting) {
    reg(gpio::config + pin / 32 * gpio::next_port + pin % 32 * sizeof pin) = setting;
}

/// The chip's number for the pin that has this bit in masks. Each layer defines it.
uint32_t chip_pin(uint32_t pin);

void configure(uint32_t pins, uint32_t setting) {
    for (uint32_t pin = 0; pin < 32; ++pin) {
        if ((pins >> pin & 1) != 0) configure_pin(chip_pin(pin), setting);
    }
}

void drain_uart() {
    while (!received.is_full() && reg(uart::rx_ready) != 0) {
        // Reading the byte raises the event again if another waits, so it is cleared first.
        reg(uart::rx_ready) = 0;
        received.push(reg(uart::rx_data));
    }
    reg(received.is_full() ? uart::interrupt_off : uart::interrupt_on) = uart::on_rx_ready;
}

/// `tx_pin` must be on the first port.
void start_chip(uint32_t tx_pin, uint32_t rx_pin) {
    // The internal oscillator is too inexact for the UART.
    reg(clock::crystal_started) = 0;
    reg(clock::start_crystal) = 1;
    while (reg(clock::crystal_started) == 0) continue;

    reg(gpio::out) = 1 << tx_pin;
    configure_pin(tx_pin, gpio::output);
    configure_pin(rx_pin, gpio::input | gpio::pull_up);
    reg(uart::tx_select) = tx_pin;
    reg(uart::rx_select) = rx_pin;
    reg(uart::baud_rate) = uart::baud_setting;
    reg(uart::enable) = uart::enabled;
    reg(uart::start_rx) = 1;
    reg(uart::start_tx) = 1;
    reg(enable_interrupts) = 1 << uart::interrupt;

    reg(timer::mode) = 0;
    reg(timer::width) = timer::bits_32;
    reg(timer::prescaler) = 0;
    reg(timer::start) = 1;
}

/// Starts a converter's task, and waits up to 200 microseconds for its event.
void carry_out(uintptr_t task, uintptr_t event) {
    reg(event) = 0;
    reg(task) = 1;
    for (const uint32_t begun = now(); reg(event) == 0 && now() - begun < 16 * 200;) continue;
}

}  // namespace

uint32_t now() {
    reg(timer::capture) = 1;
    return reg(timer::captured);
}

bool receive(uint8_t& byte) {
    return received.pop(byte, drain_uart);
}

bool send(uint8_t byte) {
    if (is_sending && reg(uart::tx_ready) == 0) return false;
    reg(uart::tx_ready) = 0;
    reg(uart::tx_data) = byte;
    is_sending = true;
    return true;
}

void use_pins(uint32_t inputs, uint32_t outputs) {
    configure(inputs, gpio::input | gpio::pull_down);
    configure(outputs, gpio::output);
}

void latch_edges(uint32_t pin, bool falling) {
    reg(gpiote::config) =
        gpiote::event_mode | chip_pin(pin) << 8 | (falling ? gpiote::on_fall : gpiote::on_rise);
}

bool take_edge() {
    if (reg(gpiote::event) == 0) return false;
    reg(gpiote::event) = 0;
    return true;
}

}  // namespace satlin::firmware::board

void satlin_interrupt() {
    satlin::firmware::board::drain_uart();
}
