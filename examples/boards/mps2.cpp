// The least that a board layer has. Its UART is polled, which is enough in QEMU, where bytes wait.
// On the real board they would be lost during a run: see how the built-in layers use an interrupt.

#include "boards/chip.hpp"

namespace satlin::firmware::board {
namespace {

constexpr uintptr_t uart_data = 0x4000'4000, uart_state = uart_data + 4,
                    uart_control = uart_data + 8, uart_divider = uart_data + 16;
constexpr uint32_t tx_bit = 1, rx_bit = 2;
constexpr uintptr_t pins_in = 0x4001'0000, pins_out = pins_in + 4, enable_outputs = pins_in + 16;
constexpr uintptr_t counter = 0x4002'8018;

}  // namespace

void start() {
    reg(uart_divider) = 25'000'000 / SATLIN_BAUD;
    reg(uart_control) = tx_bit | rx_bit;
}

uint32_t now() {
    return reg(counter);
}

bool receive(uint8_t& byte) {
    if ((reg(uart_state) & rx_bit) == 0) return false;
    byte = reg(uart_data);
    return true;
}

bool send(uint8_t byte) {
    if ((reg(uart_state) & tx_bit) != 0) return false;
    reg(uart_data) = byte;
    return true;
}

void use_pins(uint32_t /*inputs*/, uint32_t outputs) {
    reg(enable_outputs) = outputs;
}

uint32_t read_pins() {
    return reg(pins_in);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(pins_out, mask, levels);
}

}  // namespace satlin::firmware::board
