// The registers of an RP2040, and its ROM's check of the boot block. Nothing is plugged into its
// USB port, and reading its flash is free.
#pragma once

#include <sstream>

#include "peripherals.hpp"

namespace satlin::sim {

class Rp2040 final : public Peripherals {
public:
    Rp2040(RunningChip& chip, uc_engine* core) : Peripherals(chip, core) {
        stored_[resets] = 0x01FF'FFFF;
    }

    std::vector<std::uint32_t> windows() const override {
        return {0x1800'0000, 0x4000'0000, 0x5000'0000, 0xD000'0000, 0xE000'0000};
    }

    /// The block runs where it lies, since Unicorn is slow to write to RAM that has held code.
    std::uint32_t boot(const LoadedChip& image) override {
        constexpr std::size_t checked_bytes = 252;
        std::uint32_t crc = UINT32_MAX, stated = 0;
        for (const std::uint8_t byte : image.flash.substr(0, checked_bytes)) {
            crc ^= std::uint32_t{byte} << 24;
            for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ (crc >> 31) * 0x04C1'1DB7;
        }
        uc_mem_read(core_, image.flash_start + checked_bytes, &stated, sizeof stated);
        if (stated != crc) fail("the ROM refuses the boot block, whose checksum should be", crc);
        return image.flash_start;
    }

    std::uint32_t read(std::uint32_t address) override {
        check_out_of_reset(address);
        switch (address) {
            case resets_done:
                return ~stored_[resets];
            case crystal_status:
                return stored_[crystal_control] == 0xFAB'AA0 ? top_bit : 0;
            case core_pll:
            case usb_pll:
                return stored_[address + 8] != 0 ? top_bit : 0;
            case reference_clock + 8:
            case core_clock + 8:
                return 1 << (stored_[address - 8] & 3);
            case timer:
                return stored_[timer_divider] == (12 | 1 << 9) ? time_in(1'000'000) : 0;
            case uart_flags:
                return (has_byte() ? 0 : 1 << 4) | (can_send() ? 0 : 1 << 5);
            case uart_data:
                return take_byte();
            case pins_in:
                return sense();
            case adc_control:
                return (stored_[address] & 1) << 8;
            default:
                return address - edges < 16 ? latched((address - edges) * 2) : stored_[address];
        }
    }

    void write(std::uint32_t address, std::uint32_t value) override {
        check_out_of_reset(address);
        stored_[address] = value;
        if (address == uart_data) send(value);
        if (address == adc_control && (value & 4) != 0)
            stored_[adc_result] = convert(26 + (value >> 12 & 3), 4096);
        if (address == enable_outputs) outputs_ |= value;
        if (address == pins_out || address == enable_outputs)
            drive(stored_[pins_out] & outputs_ & under_software_);
        if (const std::uint32_t pin = (address - pads) / 4; pin < pin_count) {
            listening_ = with(listening_, pin, (value & 1 << 6) != 0);
            pulled_up_ = with(pulled_up_, pin, (value & 1 << 3) != 0);
        }
        if (const std::uint32_t pin = (address - functions) / 8; pin < pin_count) {
            under_software_ = with(under_software_, pin, value == 5);
            under_pwm_ = with(under_pwm_, pin, value == 4);
            follow_pwm();
        }
        if (address - pwm < 8 * slice_bytes) follow_pwm();
        for (std::uint32_t i = 0; i < 8 && address - edges < 16; ++i) {
            fell_ &= ~(Pins{value >> (4 * i + 2) & 1} << ((address - edges) * 2 + i));
            rose_ &= ~(Pins{value >> (4 * i + 3) & 1} << ((address - edges) * 2 + i));
        }
    }

private:
    enum Register : std::uint32_t {
        reference_clock = 0x4000'8030,
        core_clock = 0x4000'803C,
        resets = 0x4000'C000,
        resets_done = 0x4000'C008,
        functions = 0x4001'4004,
        edges = 0x4001'40F0,
        pads = 0x4001'C004,
        crystal_control = 0x4002'4000,
        crystal_status = 0x4002'4004,
        core_pll = 0x4002'8000,
        usb_pll = 0x4002'C000,
        uart_data = 0x4003'4000,
        uart_flags = 0x4003'4018,
        adc_control = 0x4004'C000,
        adc_result = 0x4004'C004,
        pwm = 0x4005'0000,
        timer = 0x4005'4028,
        timer_divider = 0x4005'802C,
        usb = 0x5011'0000,
        pins_in = 0xD000'0004,
        pins_out = 0xD000'0010,
        enable_outputs = 0xD000'0024,
    };
    static constexpr std::uint32_t top_bit = 1U << 31, pin_count = 30, slice_bytes = 20;

    void fail(const char* what, std::uint32_t number) {
        std::ostringstream text;
        text << what << " 0x" << std::hex << number;
        fault = text.str();
        uc_emu_stop(core_);
    }

    void check_out_of_reset(std::uint32_t address) {
        static constexpr std::pair<Register, int> blocks[] = {
            {adc_control, 0}, {functions, 5}, {pads, 8},       {core_pll, 12}, {usb_pll, 13},
            {pwm, 14},        {timer, 21},    {uart_data, 22}, {usb, 24}};
        for (const auto& [place, bit] : blocks) {
            if (place >> 14 == address >> 14 && (stored_[resets] >> bit & 1) != 0)
                fail("a block that is held in reset is used at", address);
        }
    }

    /// Four bits for each of eight pins, of which the last two are its edges.
    std::uint32_t latched(std::uint32_t first) {
        sense();
        std::uint32_t bits = 0;
        for (std::uint32_t i = 0; i < 8; ++i)
            bits |= ((fell_ >> (first + i) & 1) * 4 + (rose_ >> (first + i) & 1) * 8) << 4 * i;
        return bits;
    }

    void follow_pwm() {
        for (std::uint32_t pin = 0; pin < pin_count; ++pin) {
            const std::uint32_t slice = pwm + pin / 2 % 8 * slice_bytes;
            if ((under_pwm_ >> pin & 1) == 0 || stored_[slice] != 1) continue;
            chip_.duty[pin] =
                (stored_[slice + 12] >> pin % 2 * 16 & 0xFFFF) / (stored_[slice + 16] + 1.0);
        }
    }

    Pins outputs_ = 0, under_software_ = 0, under_pwm_ = 0;
};

}  // namespace satlin::sim
