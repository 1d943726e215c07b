// The BBC micro:bit v1: an nRF51822 at 16 MHz.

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
constexpr uint32_t enabled = 4, on_rx_ready = 1 << 2, interrupt = 2, tx_pin = 24, rx_pin = 25;
/// The fraction of 16 MHz, in the register's top 20 bits.
constexpr uint32_t baud_setting = ((uint64_t{SATLIN_BAUD} << 20) + 8'000'000) / 16'000'000 << 12;
static_assert(SATLIN_BAUD <= 1'000'000);
}  // namespace uart

namespace gpiote {
constexpr uintptr_t base = 0x4000'6000, event = base + 0x100, config = base + 0x510;
constexpr uint32_t event_mode = 1, on_rise = 1 << 16, on_fall = 2 << 16;
}  // namespace gpiote

namespace adc {
constexpr uintptr_t base = 0x4000'7000, start = base, done = base + 0x100, enable = base + 0x500,
                    config = base + 0x504, result = base + 0x508;
/// Ten bits, with a third of the pin measured against a third of the supply.
constexpr uint32_t against_supply = 2 | 2 << 2 | 3 << 5;
/// In timer counts. A conversion takes 68 microseconds.
constexpr uint32_t patience = 16 * 200;
}  // namespace adc

namespace timer {
constexpr uintptr_t base = 0x4000'8000, start = base, capture = base + 0x040, mode = base + 0x504,
                    width = base + 0x508, prescaler = base + 0x510, captured = base + 0x540;
constexpr uint32_t bits_32 = 3;
}  // namespace timer

namespace gpio {
constexpr uintptr_t base = 0x5000'0000, out = base + 0x504, in = base + 0x510,
                    config = base + 0x700;
constexpr uint32_t input = 0, output = 3, pull_down = 1 << 2, pull_up = 3 << 2;
}  // namespace gpio

constexpr uintptr_t enable_interrupts = 0xE000'E100;
constexpr uint32_t button_a = 17, button_b = 26;

/// The lights are wired as three rows, lit when high, of nine columns, lit when low.
constexpr uint32_t first_row = 13, first_column = 4;
constexpr uint32_t row_pins = 0x7 << first_row, column_pins = 0x1FF << first_column;
/// Each light's wired row and column, as two hex digits.
constexpr uint8_t wiring[5][5] = {{0x00, 0x13, 0x01, 0x14, 0x02},
                                  {0x23, 0x24, 0x25, 0x26, 0x27},
                                  {0x11, 0x08, 0x12, 0x28, 0x10},
                                  {0x07, 0x06, 0x05, 0x04, 0x03},
                                  {0x22, 0x16, 0x20, 0x15, 0x21}};

ReceivedBytes received;
bool is_sending = false;
uint8_t lit_row = 0;

void configure(uint32_t pins, uint32_t setting) {
    for (uint32_t pin = 0; pin < 32; ++pin) {
        if ((pins >> pin & 1) != 0) reg(gpio::config + 4 * pin) = setting;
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

}  // namespace

void start() {
    // The internal oscillator is too inexact for the UART.
    reg(clock::crystal_started) = 0;
    reg(clock::start_crystal) = 1;
    while (reg(clock::crystal_started) == 0) continue;

    reg(gpio::out) = 1 << uart::tx_pin;
    configure(1 << uart::tx_pin | row_pins | column_pins, gpio::output);
    configure(1 << uart::rx_pin | 1 << button_a | 1 << button_b, gpio::input | gpio::pull_up);

    reg(uart::tx_select) = uart::tx_pin;
    reg(uart::rx_select) = uart::rx_pin;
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

uint32_t read_pins() {
    return reg(gpio::in);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(gpio::out, mask, levels);
}

void latch_edges(uint32_t pin, bool falling) {
    reg(gpiote::config) =
        gpiote::event_mode | pin << 8 | (falling ? gpiote::on_fall : gpiote::on_rise);
}

bool take_edge() {
    if (reg(gpiote::event) == 0) return false;
    reg(gpiote::event) = 0;
    return true;
}

uint32_t buttons() {
    const uint32_t down = ~read_pins();
    return (down >> button_a & 1) | (down >> button_b & 1) << 1;
}

void show(const Picture& picture) {
    lit_row = lit_row == 2 ? 0 : lit_row + 1;
    uint32_t columns = 0;
    for (uint32_t y = 0; y < 5; ++y) {
        for (uint32_t x = 0, row = picture.rows[y]; row != 0; ++x, row >>= 1) {
            const uint32_t place = wiring[y][4 - x];
            if ((row & 1) != 0 && place / 16 == lit_row) columns |= 1 << place % 16;
        }
    }
    write_pins(row_pins | column_pins,
               1 << (first_row + lit_row) | (column_pins & ~(columns << first_column)));
}

uint32_t read_analog(uint32_t pin) {
    // Pins 1 to 6 are the converter's inputs 2 to 7.
    reg(adc::config) = adc::against_supply | 1 << (8 + pin + 1);
    reg(adc::enable) = 1;
    reg(adc::done) = 0;
    reg(adc::start) = 1;
    for (const uint32_t begun = now(); reg(adc::done) == 0 && now() - begun < adc::patience;)
        continue;
    const uint32_t result = reg(adc::result);
    reg(adc::enable) = 0;
    return result + result / 512;
}

}  // namespace satlin::firmware::board

void satlin_interrupt() {
    satlin::firmware::board::drain_uart();
}
