// The Raspberry Pi Pico: an RP2040 at 125 MHz. Its serial port is on USB and on a UART, and answers
// on whichever spoke last.

#include "boards/chip.hpp"
#include "boards/pico_usb.hpp"

namespace satlin::firmware::board {
namespace {

constexpr uint32_t crystal_mhz = 12, core_hz = 125'000'000;

namespace resets {
constexpr uintptr_t base = 0x4000'C000, held = base, done = base + 8;
constexpr uint32_t adc = 1, pins = 1 << 5 | 1 << 8, plls = 3 << 12, pwm = 1 << 14, timer = 1 << 21,
                   uart = 1 << 22, usb = 1 << 24;
}  // namespace resets

namespace crystal {
constexpr uintptr_t base = 0x4002'4000, control = base, status = base + 4, delay = base + 12;
constexpr uint32_t up_to_15_mhz = 0xAA0, enabled = 0xFAB << 12, stable = 1U << 31;
/// In units of 256 cycles.
constexpr uint32_t eight_milliseconds = 8'000 * crystal_mhz / 256;
}  // namespace crystal

namespace pll {
constexpr uintptr_t core = 0x4002'8000, usb = 0x4002'C000;
constexpr uintptr_t status = 0, power_down = 4, multiplier = 8, dividers = 12;
constexpr uint32_t locked = 1U << 31, oscillator = 1 | 1 << 5, output = 1 << 3;
}  // namespace pll

namespace clocks {
constexpr uintptr_t base = 0x4000'8000, reference = base + 0x30, core = base + 0x3C,
                    peripherals = base + 0x48, usb = base + 0x54, adc = base + 0x60, selected = 8;
constexpr uint32_t from_reference = 0, from_pll = 1, from_crystal = 2, enabled = 1 << 11;
}  // namespace clocks

/// The watchdog's divider gives the timer its microseconds.
namespace timer {
constexpr uintptr_t divider = 0x4005'802C, count = 0x4005'4028;
constexpr uint32_t enabled = 1 << 9;
}  // namespace timer

namespace uart {
constexpr uintptr_t base = 0x4003'4000, data = base, flags = base + 0x18, divider = base + 0x24,
                    divider_fraction = base + 0x28, format = base + 0x2C, control = base + 0x30;
constexpr uint32_t rx_empty = 1 << 4, tx_full = 1 << 5, queued_bytes = 3 << 5 | 1 << 4,
                   both_ways = 1 | 3 << 8, tx_pin = 0, rx_pin = 1;
/// In 64ths, of 16 cycles.
constexpr uint32_t bit_time = (4 * core_hz + SATLIN_BAUD / 2) / SATLIN_BAUD;
static_assert(bit_time >= 64 && bit_time < 65'535 * 64);
}  // namespace uart

namespace gpio {
constexpr uintptr_t function = 0x4001'4004, edges = 0x4001'40F0, pad = 0x4001'C004,
                    in = 0xD000'0004, out = 0xD000'0010, enable_outputs = 0xD000'0024;
enum Function : uint8_t { for_uart = 2, for_pwm = 4, for_software = 5 };
/// A pad that reads through a Schmitt trigger, and drives 4 mA.
constexpr uint32_t digital = 1 << 6 | 1 << 4 | 1 << 1, pull_down = 1 << 2, pull_up = 1 << 3;
constexpr uint32_t analog = 1 << 7, fell = 4, rose = 8;
}  // namespace gpio

namespace adc {
constexpr uintptr_t control = 0x4004'C000, result = control + 4;
constexpr uint32_t enabled = 1, start = 1 << 2, ready = 1 << 8, first_pin = 26;
}  // namespace adc

/// Each of the eight slices drives two neighbouring pins.
namespace pwm {
constexpr uintptr_t base = 0x4005'0000, slice_bytes = 20;
constexpr uintptr_t control = 0, divider = 4, levels = 12, top = 16;
constexpr uint32_t by_eight = 8 << 4;
}  // namespace pwm

/// Only `light` is on the board. The rest are for the user to wire.
constexpr uint32_t light = 25, button_a = 14, button_b = 15;
constexpr Matrix lights{{2, 3, 4, 5, 6}, {7, 8, 9, 10, 11}};

uint8_t lit_row = 0;
uint32_t pwm_pins = 0;
uintptr_t edge_register = gpio::edges;
uint32_t edge_mask = 0;

void await(uintptr_t address, uint32_t bits) {
    while ((reg(address) & bits) != bits) continue;
}

void restart(uint32_t blocks) {
    set_bits(resets::held, blocks);
    set_bits(resets::held, blocks, 0);
    await(resets::done, blocks);
}

void select(uintptr_t clock, uint32_t source) {
    reg(clock) = source;
    await(clock + clocks::selected, 1 << source);
}

void start_pll(uintptr_t base, uint32_t multiplier, uint32_t divider, uint32_t second_divider) {
    reg(base + pll::multiplier) = multiplier;
    set_bits(base + pll::power_down, pll::oscillator, 0);
    await(base + pll::status, pll::locked);
    reg(base + pll::dividers) = divider << 16 | second_divider << 12;
    set_bits(base + pll::power_down, pll::output, 0);
}

void start_clocks() {
    // The ROM or a debugger may have left the core on a PLL, which is about to stop.
    set_bits(clocks::core, clocks::from_pll, 0);
    await(clocks::core + clocks::selected, 1 << clocks::from_reference);
    select(clocks::core, clocks::from_reference);
    reg(crystal::delay) = crystal::eight_milliseconds;
    reg(crystal::control) = crystal::up_to_15_mhz | crystal::enabled;
    await(crystal::status, crystal::stable);
    select(clocks::reference, clocks::from_crystal);

    restart(resets::plls);
    start_pll(pll::core, 1500 / crystal_mhz, 6, 2);
    start_pll(pll::usb, 1200 / crystal_mhz, 5, 5);
    select(clocks::core, clocks::from_pll);
    reg(clocks::peripherals) = clocks::enabled;
    reg(clocks::usb) = clocks::enabled;
    reg(clocks::adc) = clocks::enabled;
    reg(timer::divider) = crystal_mhz | timer::enabled;
}

void configure(uint32_t pins, gpio::Function function, uint32_t pad) {
    for (uintptr_t pin = 0; pins != 0; ++pin, pins >>= 1) {
        if ((pins & 1) == 0) continue;
        reg(gpio::pad + 4 * pin) = pad;
        reg(gpio::function + 8 * pin) = function;
    }
}

}  // namespace

void start() {
    start_clocks();
    restart(resets::adc | resets::pins | resets::pwm | resets::timer | resets::uart | resets::usb);

    reg(uart::divider) = uart::bit_time / 64;
    reg(uart::divider_fraction) = uart::bit_time % 64;
    reg(uart::format) = uart::queued_bytes;
    reg(uart::control) = uart::both_ways;
    configure(1 << uart::tx_pin | 1 << uart::rx_pin, gpio::for_uart, gpio::digital | gpio::pull_up);
    configure(1 << button_a | 1 << button_b, gpio::for_software, gpio::digital | gpio::pull_up);
    use_pins(0, 1 << light | lights.pins());
    reg(adc::control) = adc::enabled;
    usb::start();
}

uint32_t now() {
    return reg(timer::count);
}

bool receive(uint8_t& byte) {
    if (usb::receive(byte)) return true;
    if ((reg(uart::flags) & uart::rx_empty) != 0) return false;
    byte = reg(uart::data);
    usb::is_listening = false;
    return true;
}

bool send(uint8_t byte) {
    if (usb::is_listening) return usb::send(byte);
    if ((reg(uart::flags) & uart::tx_full) != 0) return false;
    reg(uart::data) = byte;
    return true;
}

void use_pins(uint32_t inputs, uint32_t outputs) {
    configure(inputs, gpio::for_software, gpio::digital | gpio::pull_down);
    configure(outputs, gpio::for_software, gpio::digital);
    reg(gpio::enable_outputs) = outputs;
}

uint32_t read_pins() {
    return reg(gpio::in);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(gpio::out, mask, levels);
}

void latch_edges(uint32_t pin, bool falling) {
    edge_register = gpio::edges + pin / 8 * sizeof pin;
    edge_mask = (falling ? gpio::fell : gpio::rose) << pin % 8 * 4;
}

bool take_edge() {
    if ((reg(edge_register) & edge_mask) == 0) return false;
    reg(edge_register) = edge_mask;
    return true;
}

uint32_t buttons() {
    return buttons_on(button_a, button_b);
}

void show(const Picture& picture) {
    lights.scan(picture, lit_row);
    // The board's own light blinks while the net runs, and then shows how it stopped.
    const uint32_t lamps = picture.rows[Picture::lamps];
    const bool is_lit = (lamps & (Picture::heartbeat | Picture::halted)) != 0 &&
                        (lamps & Picture::out_of_space) == 0;
    write_pins(1 << light, is_lit ? UINT32_MAX : 0);
}

uint32_t read_analog(uint32_t pin) {
    reg(gpio::pad + pin * sizeof pin) = gpio::analog;
    const uint32_t setting = adc::enabled | (pin - adc::first_pin) << 12;
    reg(adc::control) = setting;
    await(adc::control, adc::ready);
    reg(adc::control) = setting | adc::start;
    await(adc::control, adc::ready);
    // From 12 bits.
    return (reg(adc::result) + 2) / 4;
}

void write_analog(uint32_t pin, uint32_t level) {
    const uintptr_t slice = pwm::base + pin / 2 % 8 * pwm::slice_bytes;
    set_bits(slice + pwm::levels, 0xFFFFU << pin % 2 * 16, level << pin % 2 * 16);
    if ((pwm_pins >> pin & 1) != 0) return;
    pwm_pins |= 1 << pin;
    reg(slice + pwm::divider) = pwm::by_eight;
    reg(slice + pwm::top) = full_level - 1;
    reg(slice + pwm::control) = 1;
    configure(1 << pin, gpio::for_pwm, gpio::digital);
}

}  // namespace satlin::firmware::board
