// An nRF51822 or FE310 on Unicorn, with as much of its clock, timer, UART and GPIO as the firmware
// uses. An instruction takes one cycle of 16 MHz, and an FE310 also waits for each load from its
// serial flash. There are no interrupts, no edge latches and no misses in the instruction cache.
#pragma once

#include <unicorn/unicorn.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "system.hpp"

namespace satlin::sim {

class Microcontroller {
public:
    static constexpr std::uint64_t hz = 16'000'000;

    explicit Microcontroller(const LoadedChip& chip)
        : is_arm_(chip.name == "nrf51"), byte_time_(10 * hz / chip.baud) {
        if (!is_arm_ && chip.name != "fe310")
            throw std::runtime_error("the chip '" + chip.name + "' is not one of nrf51, fe310");
        uc_engine* core = nullptr;
        check(is_arm_ ? uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &core)
                      : uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &core));
        core_.reset(core);
        if (is_arm_) check(uc_ctl_set_cpu_model(core, UC_CPU_ARM_CORTEX_M0));
        load(chip);
        for (const std::uint32_t base : is_arm_ ? arm_devices : riscv_devices) map_devices(base);
        uc_hook hook = 0;
        check(uc_hook_add(core, &hook, UC_HOOK_CODE, reinterpret_cast<void*>(count), this, 1, 0));
        if (is_arm_) return;
        stored_[fe_flash_divider] = 3;
        check(uc_hook_add(core, &hook, UC_HOOK_MEM_READ, reinterpret_cast<void*>(wait_for_flash),
                          this, chip.flash_start, chip.flash_start + chip.flash.size()));
    }
    Microcontroller(const Microcontroller&) = delete;
    Microcontroller& operator=(const Microcontroller&) = delete;

    /// Throws std::runtime_error if the program faults.
    void run(std::uint64_t more) {
        stop_at_ = instructions + more;
        check(uc_emu_start(core_.get(), pc | (is_arm_ ? 1 : 0), UINT32_MAX, 0, 0));
    }

    std::uint64_t cycles() const { return instructions + flash_cycles; }

    std::uint64_t instructions = 0;
    std::uint64_t flash_cycles = 0;
    std::uint32_t pc = 0;
    /// Bytes on their way to the UART, and from it.
    std::deque<std::uint8_t> incoming, outgoing;
    /// Returns the levels that the outside drives.
    std::function<std::uint32_t()> read_pins = [] { return 0; };
    /// Is given the pins that are outputs and high.
    std::function<void(std::uint32_t)> write_pins = [](std::uint32_t) {};

private:
    static constexpr std::uint32_t page = 0x1000, device_span = 0x40'0000;
    static constexpr std::uint32_t arm_devices[] = {0x4000'0000, 0x5000'0000, 0xE000'0000};
    static constexpr std::uint32_t riscv_devices[] = {0x0200'0000, 0x0C00'0000, 0x1000'0000};

    enum Register : std::uint32_t {
        nrf_crystal_started = 0x4000'0100,
        nrf_rx_ready = 0x4000'2108,
        nrf_tx_ready = 0x4000'211C,
        nrf_rx_data = 0x4000'2518,
        nrf_tx_data = 0x4000'251C,
        nrf_timer = 0x4000'8540,
        nrf_pins_out = 0x5000'0504,
        nrf_pins_in = 0x5000'0510,
        nrf_pin_config = 0x5000'0700,
        fe_timer = 0x0200'BFF8,
        fe_ring = 0x1000'8000,
        fe_crystal = 0x1000'8004,
        fe_pins_in = 0x1001'2000,
        fe_input_enable = 0x1001'2004,
        fe_output_enable = 0x1001'2008,
        fe_pins_out = 0x1001'200C,
        fe_rose = 0x1001'201C,
        fe_fell = 0x1001'2024,
        fe_tx_data = 0x1001'3000,
        fe_rx_data = 0x1001'3004,
        fe_flash_divider = 0x1001'4000,
    };
    static constexpr std::uint32_t top_bit = 1U << 31;

    struct Window {
        Microcontroller* chip;
        std::uint32_t base;
    };

    void check(uc_err error) const {
        if (error == UC_ERR_OK) return;
        throw std::runtime_error(std::string(uc_strerror(error)) + " after " +
                                 std::to_string(instructions) + " instructions");
    }

    void load(const LoadedChip& chip) {
        const auto pages = [](std::size_t bytes) { return (bytes + page - 1) / page * page; };
        uc_engine* core = core_.get();
        check(uc_mem_map(core, chip.flash_start, pages(chip.flash.size() + 4),
                         UC_PROT_READ | UC_PROT_EXEC));
        check(uc_mem_write(core, chip.flash_start, chip.flash.data(), chip.flash.size()));
        // Real RAM does not start as zeros.
        const std::string noise(chip.ram_bytes, '\xA5');
        check(uc_mem_map(core, chip.ram_start, pages(noise.size()), UC_PROT_READ | UC_PROT_WRITE));
        check(uc_mem_write(core, chip.ram_start, noise.data(), noise.size()));
        pc = chip.flash_start;
        if (!is_arm_) return;
        std::uint32_t vectors[2];
        check(uc_mem_read(core, chip.flash_start, vectors, sizeof vectors));
        check(uc_reg_write(core, UC_ARM_REG_SP, &vectors[0]));
        pc = vectors[1];
    }

    void map_devices(std::uint32_t base) {
        const auto on_read = [](uc_engine*, std::uint64_t offset, unsigned, void* data) {
            const auto* window = static_cast<Window*>(data);
            return std::uint64_t{window->chip->read(window->base + offset)};
        };
        const auto on_write = [](uc_engine*, std::uint64_t offset, unsigned, std::uint64_t value,
                                 void* data) {
            const auto* window = static_cast<Window*>(data);
            window->chip->write(window->base + offset, value);
        };
        Window* window = &windows_.emplace_back(Window{this, base});
        check(uc_mmio_map(core_.get(), base, device_span, on_read, window, on_write, window));
    }

    static void count(uc_engine* core, std::uint64_t address, std::uint32_t /*size*/, void* data) {
        auto* self = static_cast<Microcontroller*>(data);
        self->pc = address;
        if (self->instructions == self->stop_at_) {
            uc_emu_stop(core);
        } else {
            ++self->instructions;
        }
    }

    /// A read that does not follow on from the last begins with a command and an address.
    static void wait_for_flash(uc_engine* /*core*/, uc_mem_type /*type*/, std::uint64_t address,
                               int size, std::int64_t /*value*/, void* data) {
        auto* self = static_cast<Microcontroller*>(data);
        const std::uint64_t bits = 8 * size + (address == self->next_flash_ ? 0 : 32);
        self->flash_cycles += bits * 2 * (self->stored_[fe_flash_divider] + 1);
        self->next_flash_ = address + size;
    }

    bool has_byte() const { return !incoming.empty() && cycles() >= next_in_; }

    std::uint32_t take_byte() {
        if (!has_byte()) return top_bit;
        next_in_ = cycles() + byte_time_;
        const std::uint8_t byte = incoming.front();
        incoming.pop_front();
        return byte;
    }

    /// The nRF51's pins whose setting has this bit.
    std::uint32_t configured(std::uint32_t bit) {
        std::uint32_t pins = 0;
        for (std::uint32_t pin = 0; pin < 32; ++pin) {
            // After a reset, a pin is neither an input nor an output.
            const std::uint32_t setting =
                stored_.emplace(nrf_pin_config + 4 * pin, 2).first->second;
            if ((setting & bit) == bit) pins |= 1U << pin;
        }
        return pins;
    }

    std::uint32_t read(std::uint32_t address) {
        constexpr std::uint32_t disconnected = 2, pulled_up = 12;
        switch (address) {
            case nrf_crystal_started:
                return 1;
            case nrf_rx_ready:
                return has_byte() ? 1 : 0;
            case nrf_tx_ready:
                return cycles() >= next_out_ ? 1 : 0;
            case nrf_timer:
                return cycles();
            case nrf_pins_in:
                return (read_pins() | configured(pulled_up)) & ~configured(disconnected);
            case nrf_rx_data:
            case fe_rx_data:
                return take_byte();
            case fe_timer:
                return cycles() * 32'768 / hz;
            case fe_ring:
            case fe_crystal:
                return stored_[address] | top_bit;
            case fe_pins_in:
                return read_pins() & stored_[fe_input_enable];
            case fe_rose:
            case fe_fell:
                return 0;
            case fe_tx_data:
                return cycles() >= next_out_ ? 0 : top_bit;
            default:
                return stored_[address];
        }
    }

    void write(std::uint32_t address, std::uint32_t value) {
        stored_[address] = value;
        if (address == nrf_tx_data || address == fe_tx_data) {
            outgoing.push_back(value);
            next_out_ = cycles() + byte_time_;
        } else if (address == nrf_pins_out || address - nrf_pin_config < 4 * 32) {
            write_pins(stored_[nrf_pins_out] & configured(1));
        } else if (address == fe_pins_out || address == fe_output_enable) {
            write_pins(stored_[fe_pins_out] & stored_[fe_output_enable]);
        }
    }

    bool is_arm_;
    std::uint64_t byte_time_;
    std::unique_ptr<uc_engine, decltype(&uc_close)> core_{nullptr, uc_close};
    std::deque<Window> windows_;
    std::map<std::uint32_t, std::uint32_t> stored_;
    std::uint64_t stop_at_ = 0, next_in_ = 0, next_out_ = 0, next_flash_ = 0;
};

}  // namespace satlin::sim
