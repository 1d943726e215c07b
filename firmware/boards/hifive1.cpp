// The HiFive1 rev B: an FE310-G002, run at its crystal's 16 MHz.

#include "boards/chip.hpp"

namespace satlin::firmware::board {
namespace {

constexpr uint32_t core_hz = 16'000'000;
/// The low word of mtime, which counts at 32,768 Hz.
constexpr uintptr_t machine_time = 0x0200'BFF8;

namespace plic {
constexpr uintptr_t base = 0x0C00'0000, priority = base, enable = base + 0x2000,
                    threshold = base + 0x20'0000, claim = base + 0x20'0004;
}

namespace clock {
constexpr uintptr_t base = 0x1000'8000, ring = base, crystal = base + 4, pll = base + 8,
                    pll_divider = base + 12;
constexpr uint32_t enabled = 1U << 30, ready = 1U << 31;
constexpr uint32_t use_pll = 1 << 16, from_crystal = 1 << 17, bypass = 1 << 18, by_one = 1 << 8;
}  // namespace clock

/// The flash's SPI clock is the core's over 2 (divider + 1), and the divider starts at 3.
constexpr uintptr_t flash_divider = 0x1001'4000;

namespace gpio {
constexpr uintptr_t base = 0x1001'2000, in = base, input_enable = base + 0x04,
                    output_enable = base + 0x08, out = base + 0x0C, rose = base + 0x1C,
                    fell = base + 0x24, function_enable = base + 0x38,
                    function_select = base + 0x3C;
}

namespace uart {
constexpr uintptr_t base = 0x1001'3000, tx_data = base, rx_data = base + 0x04,
                    tx_control = base + 0x08, rx_control = base + 0x0C,
                    interrupt_enable = base + 0x10, divider = base + 0x18;
constexpr uint32_t full = 1U << 31, empty = 1U << 31, on_rx = 2, interrupt = 3, pins = 3 << 16;
static_assert(SATLIN_BAUD <= core_hz / 16);
}  // namespace uart

/// The third unit. Its comparator 0 sets the period, and 1 to 3 drive pins 11 to 13.
namespace pwm {
constexpr uintptr_t base = 0x1003'5000, config = base, compare = base + 0x20;
constexpr uint32_t restart_at_first = 1 << 9, always = 1 << 12, first_pin = 10;
}  // namespace pwm

/// Lit when low.
constexpr uint32_t green = 1 << 19, blue = 1 << 21, red = 1 << 22, lights = green | blue | red;

ReceivedBytes received;
uintptr_t edge_register = gpio::rose;
uint32_t edge_mask = 0;

void start_oscillator(uintptr_t address) {
    set_bits(address, clock::enabled);
    while ((reg(address) & clock::ready) == 0) continue;
}

/// The boot loader may have left any clock running, and the PLL must not change while it is in use.
void use_crystal() {
    start_oscillator(clock::ring);
    set_bits(clock::pll, clock::use_pll, 0);
    start_oscillator(clock::crystal);
    set_bits(clock::pll, clock::from_crystal | clock::bypass);
    reg(clock::pll_divider) = clock::by_one;
    set_bits(clock::pll, clock::use_pll);
}

void drain_uart() {
    while (!received.is_full()) {
        const uint32_t word = reg(uart::rx_data);
        if ((word & uart::empty) != 0) break;
        received.push(word);
    }
    reg(uart::interrupt_enable) = received.is_full() ? 0 : uart::on_rx;
}

}  // namespace

void start() {
    use_crystal();
    reg(flash_divider) = 0;
    reg(uart::divider) = (core_hz + SATLIN_BAUD / 2) / SATLIN_BAUD - 1;
    reg(uart::tx_control) = 1;
    reg(uart::rx_control) = 1;
    reg(gpio::function_select) = 0;
    reg(gpio::function_enable) = uart::pins;
    reg(gpio::out) = lights;
    reg(gpio::output_enable) = lights;

    reg(pwm::compare) = full_level - 1;
    reg(pwm::config) = pwm::restart_at_first | pwm::always;

    // The controller's registers have no set value after a reset.
    reg(plic::enable) = 1 << uart::interrupt;
    reg(plic::enable + 4) = 0;
    reg(plic::priority + 4 * uart::interrupt) = 1;
    reg(plic::threshold) = 0;
}

uint32_t now() {
    return reg(machine_time);
}

bool receive(uint8_t& byte) {
    return received.pop(byte, drain_uart);
}

bool send(uint8_t byte) {
    if ((reg(uart::tx_data) & uart::full) != 0) return false;
    reg(uart::tx_data) = byte;
    return true;
}

void use_pins(uint32_t inputs, uint32_t outputs) {
    set_bits(gpio::input_enable, inputs);
    set_bits(gpio::output_enable, outputs);
}

uint32_t read_pins() {
    return reg(gpio::in);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(gpio::out, mask, levels);
}

void latch_edges(uint32_t pin, bool falling) {
    edge_register = falling ? gpio::fell : gpio::rose;
    edge_mask = 1 << pin;
}

bool take_edge() {
    if ((reg(edge_register) & edge_mask) == 0) return false;
    reg(edge_register) = edge_mask;
    return true;
}

void show(const Picture& picture) {
    const uint32_t lamps = picture.rows[Picture::lamps];
    const bool is_yes = (lamps & Picture::answered) != 0 && (picture.rows[Picture::word] & 1) != 0;
    write_pins(lights, ~(((lamps & Picture::heartbeat) != 0 ? green : 0) | (is_yes ? blue : 0) |
                         ((lamps & (Picture::missed | Picture::out_of_space)) != 0 ? red : 0)));
}

void write_analog(uint32_t pin, uint32_t level) {
    // The pin is high from the comparator's count to the end of the period.
    reg(pwm::compare + 4 * (pin - pwm::first_pin)) = full_level - level;
    set_bits(gpio::function_select, 1 << pin);
    set_bits(gpio::function_enable, 1 << pin);
}

}  // namespace satlin::firmware::board

void satlin_interrupt() {
    using namespace satlin::firmware;
    const uint32_t source = reg(board::plic::claim);
    board::drain_uart();
    reg(board::plic::claim) = source;
}
