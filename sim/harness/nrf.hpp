// The registers of an nRF51822 or an nRF52833.
#pragma once

#include "peripherals.hpp"

namespace satlin::sim {

class Nrf final : public Peripherals {
public:
    Nrf(RunningChip& chip, uc_engine* core, bool is_nrf52)
        : Peripherals(chip, core), is_nrf52_(is_nrf52) {
        stored_[nfc_setting] = UINT32_MAX;
    }

    std::vector<std::uint32_t> windows() const override {
        return {0x1000'0000, 0x4000'0000, 0x5000'0000, 0xE000'0000};
    }

    std::uint32_t boot(const LoadedChip& image) override {
        const bool has_antenna = is_nrf52_ && (stored_[nfc_setting] & 1) != 0;
        usable_ = has_antenna ? ~Pins{3 << 9} : ~Pins{0};
        std::uint32_t vectors[2] = {};
        uc_mem_read(core_, image.flash_start, vectors, sizeof vectors);
        uc_reg_write(core_, UC_ARM_REG_SP, &vectors[0]);
        return vectors[1];
    }

    std::uint32_t read(std::uint32_t address) override {
        switch (address) {
            case crystal_started:
            case flash_ready:
                return 1;
            case rx_ready:
                return has_byte() ? 1 : 0;
            case tx_ready:
                return can_send() ? 1 : 0;
            case rx_data:
                return take_byte();
            case timer:
                return time_in(16'000'000);
            case edge_came:
                sense();
                return ((stored_[edge_setting] >> 16 & 1) != 0 ? rose_ : fell_) >> edge_pin() & 1;
            case pins_in:
                return sense();
            case pins_in + next_port:
                return sense() >> 32;
            default:
                return stored_[address];
        }
    }

    void write(std::uint32_t address, std::uint32_t value) override {
        if (address == nfc_setting && stored_[flash_mode] != 1) return;
        stored_[address] = value;
        switch (address) {
            case tx_data:
                return send(value);
            case edge_came:
            case edge_setting:
                rose_ = fell_ = 0;
                return;
            case adc_start:
                return is_nrf52_ ? void(stored_[adc_first_event] = 1) : convert_on_nrf51();
            case adc_sample:
                return convert_on_nrf52();
            case pwm_start:
                return play_pwm();
            case reset_control:
                wants_reset = value == 0x05FA'0004;
                return;
            case pins_out:
            case pins_out + next_port:
                return drive_pins();
            default:
                for (const std::uint32_t port : {0, 1}) {
                    const std::uint32_t pin = (address - pin_settings - port * next_port) / 4;
                    if (pin < 32) configure(32 * port + pin, value);
                }
        }
    }

private:
    enum Register : std::uint32_t {
        nfc_setting = 0x1000'120C,
        crystal_started = 0x4000'0100,
        rx_ready = 0x4000'2108,
        tx_ready = 0x4000'211C,
        rx_data = 0x4000'2518,
        tx_data = 0x4000'251C,
        edge_came = 0x4000'6100,
        edge_setting = 0x4000'6510,
        adc_start = 0x4000'7000,
        adc_sample = 0x4000'7004,
        adc_first_event = 0x4000'7100,
        adc_ended = 0x4000'7104,
        adc_enable = 0x4000'7500,
        adc51_setting = 0x4000'7504,
        adc51_result = 0x4000'7508,
        adc_input = 0x4000'7510,
        adc_resolution = 0x4000'75F0,
        adc_target = 0x4000'762C,
        timer = 0x4000'8540,
        pwm_start = 0x4001'C008,
        pwm_enable = 0x4001'C500,
        pwm_top = 0x4001'C508,
        pwm_source = 0x4001'C520,
        pwm_pins = 0x4001'C560,
        flash_ready = 0x4001'E400,
        flash_mode = 0x4001'E504,
        pins_out = 0x5000'0504,
        pins_in = 0x5000'0510,
        pin_settings = 0x5000'0700,
        reset_control = 0xE000'ED0C,
    };
    static constexpr std::uint32_t next_port = 0x300;

    std::uint32_t edge_pin() { return stored_[edge_setting] >> 8 & 63; }

    void configure(std::uint32_t pin, std::uint32_t setting) {
        outputs_ = with(outputs_, pin, (setting & 1) != 0) & usable_;
        listening_ = with(listening_, pin, (setting & 2) == 0) & usable_;
        pulled_up_ = with(pulled_up_, pin, (setting & 12) == 12);
        drive_pins();
    }

    void drive_pins() {
        drive((stored_[pins_out] | Pins{stored_[pins_out + next_port]} << 32) & outputs_);
    }

    /// Its inputs 2 to 7, a bit each, are on the pins 1 to 6.
    void convert_on_nrf51() {
        for (std::uint32_t pin = 1; pin <= 6 && stored_[adc_enable] == 1; ++pin) {
            if ((stored_[adc51_setting] >> 8 & 0xFF) != 2U << pin) continue;
            stored_[adc51_result] = convert(pin, 256 << (stored_[adc51_setting] & 3));
            stored_[adc_first_event] = 1;
        }
    }

    /// Its inputs 1 to 4 are on the pins 2 to 5.
    void convert_on_nrf52() {
        if (stored_[adc_enable] != 1 || stored_[adc_input] - 1 >= 4) return;
        const std::uint16_t result =
            convert(stored_[adc_input] + 1, 256 << 2 * (stored_[adc_resolution] & 3));
        uc_mem_write(core_, stored_[adc_target], &result, sizeof result);
        stored_[adc_ended] = 1;
    }

    void play_pwm() {
        std::uint16_t values[4] = {};
        uc_mem_read(core_, stored_[pwm_source], values, sizeof values);
        for (std::uint32_t i = 0; i < 4 && stored_[pwm_enable] == 1; ++i) {
            const auto pin = stored_.find(pwm_pins + 4 * i);
            if (pin == stored_.end() || pin->second >= 64 || (usable_ >> pin->second & 1) == 0)
                continue;
            const double first = (values[i] & 0x7FFF) / static_cast<double>(stored_[pwm_top]);
            chip_.duty[pin->second] = (values[i] & 0x8000) != 0 ? first : 1 - first;
        }
    }

    bool is_nrf52_;
    Pins outputs_ = 0, usable_ = 0;
};

}  // namespace satlin::sim
