// The BBC micro:bit v1: an nRF51822 at 16 MHz.

#include "boards/nrf.inc"

namespace satlin::firmware::board {
namespace {

namespace adc {
constexpr uintptr_t base = 0x4000'7000, start = base, done = base + 0x100, enable = base + 0x500,
                    config = base + 0x504, result = base + 0x508;
/// Ten bits, with a third of the pin measured against a third of the supply.
constexpr uint32_t against_supply = 2 | 2 << 2 | 3 << 5;
}  // namespace adc

constexpr uint32_t tx_pin = 24, rx_pin = 25, button_a = 17, button_b = 26;

/// The lights are wired as three rows, lit when high, of nine columns, lit when low.
constexpr uint32_t first_row = 13, first_column = 4;
constexpr uint32_t row_pins = 0x7 << first_row, column_pins = 0x1FF << first_column;
/// Each light's wired row and column, as two hex digits.
constexpr uint8_t wiring[5][5] = {{0x00, 0x13, 0x01, 0x14, 0x02},
                                  {0x23, 0x24, 0x25, 0x26, 0x27},
                                  {0x11, 0x08, 0x12, 0x28, 0x10},
                                  {0x07, 0x06, 0x05, 0x04, 0x03},
                                  {0x22, 0x16, 0x20, 0x15, 0x21}};

uint8_t lit_row = 0;

uint32_t chip_pin(uint32_t pin) {
    return pin;
}

}  // namespace

void start() {
    start_chip(tx_pin, rx_pin);
    configure(row_pins | column_pins, gpio::output);
    configure(1 << button_a | 1 << button_b, gpio::input | gpio::pull_up);
}

uint32_t read_pins() {
    return reg(gpio::in);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(gpio::out, mask, levels);
}

uint32_t buttons() {
    return buttons_on(button_a, button_b);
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
    carry_out(adc::start, adc::done);
    const uint32_t result = reg(adc::result);
    reg(adc::enable) = 0;
    return result + result / 512;
}

}  // namespace satlin::firmware::board
