// The registers of an FE310, and the wait for each load from its serial flash. Fetching code is
// free.
#pragma once

#include "peripherals.hpp"

namespace satlin::sim {

class Fe310 final : public Peripherals {
public:
    using Peripherals::Peripherals;

    std::vector<std::uint32_t> windows() const override {
        return {0x0200'0000, 0x0C00'0000, 0x1000'0000};
    }

    std::uint32_t boot(const LoadedChip& image) override {
        stored_[flash_divider] = 3;
        uc_hook hook = 0;
        uc_hook_add(core_, &hook, UC_HOOK_MEM_READ, reinterpret_cast<void*>(wait_for_flash), this,
                    image.flash_start, image.flash_start + image.flash.size());
        return image.flash_start;
    }

    std::uint32_t read(std::uint32_t address) override {
        switch (address) {
            case rx_data:
                return has_byte() ? take_byte() : top_bit;
            case tx_data:
                return can_send() ? 0 : top_bit;
            case timer:
                return time_in(32'768);
            case ring:
            case crystal:
                return stored_[address] | top_bit;
            case pins_in:
                return sense();
            case rose:
            case fell:
                sense();
                return address == rose ? rose_ : fell_;
            default:
                return stored_[address];
        }
    }

    void write(std::uint32_t address, std::uint32_t value) override {
        stored_[address] = value;
        if (address == tx_data) send(value);
        if (address == input_enable) listening_ = value;
        if (address == rose) rose_ &= ~Pins{value};
        if (address == fell) fell_ &= ~Pins{value};
        if (address == pins_out || address == output_enable)
            drive(stored_[pins_out] & stored_[output_enable]);
        // Comparators 1 to 3 raise the pins 11 to 13, and the first ends the period.
        if (const std::uint32_t place = (address - pwm_compare) / 4; place >= 1 && place <= 3)
            chip_.duty[10 + place] = 1 - value / (stored_[pwm_compare] + 1.0);
    }

private:
    enum Register : std::uint32_t {
        timer = 0x0200'BFF8,
        ring = 0x1000'8000,
        crystal = 0x1000'8004,
        pins_in = 0x1001'2000,
        input_enable = 0x1001'2004,
        output_enable = 0x1001'2008,
        pins_out = 0x1001'200C,
        rose = 0x1001'201C,
        fell = 0x1001'2024,
        tx_data = 0x1001'3000,
        rx_data = 0x1001'3004,
        flash_divider = 0x1001'4000,
        pwm_compare = 0x1003'5020,
    };
    static constexpr std::uint32_t top_bit = 1U << 31;

    /// A read that does not follow on from the last begins with a command and an address.
    static void wait_for_flash(uc_engine* /*core*/, uc_mem_type /*type*/, std::uint64_t address,
                               int size, std::int64_t /*value*/, void* data) {
        auto* self = static_cast<Fe310*>(data);
        const std::uint64_t bits = 8 * size + (address == self->next_flash_ ? 0 : 32);
        self->chip_.idle_cycles += bits * 2 * (self->stored_[flash_divider] + 1);
        self->next_flash_ = address + size;
    }

    std::uint64_t next_flash_ = 0;
};

}  // namespace satlin::sim
