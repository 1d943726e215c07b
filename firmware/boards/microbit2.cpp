// The BBC micro:bit v2: an nRF52833 at 64 MHz. Addresses and fields are those of nrf52833.svd in
// Nordic's nrfx, and the pins are those of the board's CODAL runtime.

#include "boards/nrf.inc"

namespace satlin::firmware::board {
namespace {

namespace adc {
constexpr uintptr_t base = 0x4000'7000, start = base, sample = base + 0x004, started = base + 0x100,
                    ended = base + 0x104, enable = base + 0x500, input = base + 0x510,
                    config = base + 0x518, resolution = base + 0x5F0, target = base + 0x62C,
                    count = base + 0x630;
/// A quarter of the pin, held for 10 microseconds, is measured against a quarter of the supply.
constexpr uint32_t against_supply = 2 << 8 | 1 << 12 | 2 << 16, bits_10 = 1;
}  // namespace adc

namespace pwm {
constexpr uintptr_t base = 0x4001'C000, start = base + 0x008, enable = base + 0x500,
                    top = base + 0x508, decoder = base + 0x510, source = base + 0x520,
                    count = base + 0x524, repeats = base + 0x528, pins = base + 0x560;
constexpr uint32_t channels = 4, one_value_each = 2, high_first = 1 << 15;
}  // namespace pwm

namespace flash {
constexpr uintptr_t base = 0x4001'E000, ready = base + 0x400, config = base + 0x504,
                    cache = base + 0x540;
constexpr uint32_t writable = 1;
}  // namespace flash

/// Settings in flash, which the chip reads at a reset.
namespace uicr {
constexpr uintptr_t base = 0x1000'1000, debug_lock = base + 0x208, nfc_pins = base + 0x20C;
constexpr uint32_t unlocked = 0x5A, antenna = 1;
}  // namespace uicr

constexpr uintptr_t debug_unlock = 0x4000'0558, reset_control = 0xE000'ED0C;
constexpr uint32_t reset_request = 0x05FA'0004;

/// In masks, the second port's pins 2 and 5 stand in for two of the first's that are not used.
constexpr uint32_t port1_shift = 3, port1_bits = (1 << 2 | 1 << 5) << port1_shift;
constexpr uint32_t tx_pin = 6, rx_pin = 32 + 8, button_a = 14, button_b = 23;
constexpr Matrix lights{{21, 22, 15, 24, 19}, {28, 11, 31, 5 + port1_shift, 30}};

uint8_t lit_row = 0;
// The converters read and write RAM themselves.
volatile int16_t adc_result;
volatile uint16_t pwm_levels[pwm::channels];
uint8_t pwm_pins[pwm::channels];
uint32_t pwm_count = 0;

uint32_t chip_pin(uint32_t pin) {
    return (port1_bits >> pin & 1) != 0 ? 32 + pin - port1_shift : pin;
}

/// Once the flash has been erased, P8 and P9 belong to an NFC antenna that the board does not have.
void free_nfc_pins() {
    if ((reg(uicr::nfc_pins) & uicr::antenna) == 0) return;
    const auto write_and_wait = [](uintptr_t address, uint32_t value) {
        reg(address) = value;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        while (reg(flash::ready) == 0) continue;
    };
    write_and_wait(flash::config, flash::writable);
    write_and_wait(uicr::nfc_pins, ~uicr::antenna);
    write_and_wait(flash::config, 0);
    for (;;) reg(reset_control) = reset_request;
}

/// The channel that drives this pin. It takes the next one if none does yet.
uint32_t pwm_channel(uint32_t pin) {
    for (uint32_t channel = 0; channel < pwm_count; ++channel) {
        if (pwm_pins[channel] == pin) return channel;
    }
    // Pins may be chosen only while the unit is off.
    reg(pwm::enable) = 0;
    configure(1 << pin, gpio::output);
    reg(pwm::pins + pwm_count * sizeof pin) = chip_pin(pin);
    reg(pwm::enable) = 1;
    pwm_pins[pwm_count] = pin;
    return pwm_count++;
}

}  // namespace

void start() {
    // Later revisions of the chip lock their debug port unless the program opens it too.
    if ((reg(uicr::debug_lock) & 0xFF) == uicr::unlocked) reg(debug_unlock) = uicr::unlocked;
    free_nfc_pins();
    reg(flash::cache) = 1;
    start_chip(tx_pin, rx_pin);
    configure(lights.pins(), gpio::output);
    configure(1 << button_a | 1 << button_b, gpio::input | gpio::pull_up);

    reg(adc::config) = adc::against_supply;
    reg(adc::resolution) = adc::bits_10;
    reg(adc::target) = reinterpret_cast<uintptr_t>(&adc_result);
    reg(adc::count) = 1;

    reg(pwm::top) = full_level;
    reg(pwm::decoder) = pwm::one_value_each;
    reg(pwm::source) = reinterpret_cast<uintptr_t>(pwm_levels);
    reg(pwm::count) = pwm::channels;
    reg(pwm::repeats) = 0;
}

uint32_t read_pins() {
    return (reg(gpio::in) & ~port1_bits) |
           (reg(gpio::in + gpio::next_port) << port1_shift & port1_bits);
}

void write_pins(uint32_t mask, uint32_t levels) {
    set_bits(gpio::out, mask & ~port1_bits, levels);
    set_bits(gpio::out + gpio::next_port, (mask & port1_bits) >> port1_shift,
             levels >> port1_shift);
}

uint32_t buttons() {
    return buttons_on(button_a, button_b);
}

void show(const Picture& picture) {
    lights.scan(picture, lit_row);
}

uint32_t read_analog(uint32_t pin) {
    // Pins 2 to 5 are the inputs AIN0 to AIN3, which the register numbers from 1.
    reg(adc::input) = pin - 1;
    reg(adc::enable) = 1;
    carry_out(adc::start, adc::started);
    carry_out(adc::sample, adc::ended);
    // Noise can take a grounded pin below 0.
    const int32_t result = adc_result;
    return result < 0 ? 0 : result + result / 512;
}

void write_analog(uint32_t pin, uint32_t level) {
    pwm_levels[pwm_channel(pin)] = pwm::high_first | level;
    // The unit plays the four values once, and then holds them.
    reg(pwm::start) = 1;
}

}  // namespace satlin::firmware::board
