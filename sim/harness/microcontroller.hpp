// A microcontroller's core on Unicorn, with a model of its registers around it.
#pragma once

#include <memory>
#include <stdexcept>

#include "fe310.hpp"
#include "nrf.hpp"
#include "rp2040.hpp"

namespace satlin::sim {

class Microcontroller final : public RunningChip {
public:
    explicit Microcontroller(const LoadedChip& chip)
        : RunningChip(chip),
          image_(chip),
          is_arm_(chip.name != "fe310"),
          is_m4_(chip.name == "nrf52833") {
        uc_engine* core = nullptr;
        check(is_arm_ ? uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &core)
                      : uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &core));
        core_.reset(core);
        if (is_arm_)
            check(uc_ctl_set_cpu_model(core, is_m4_ ? UC_CPU_ARM_CORTEX_M4 : UC_CPU_ARM_CORTEX_M0));
        peripherals_ = make_peripherals();
        map_memory();
        for (const std::uint32_t base : peripherals_->windows()) map_registers(base);
        uc_hook hook = 0;
        check(uc_hook_add(core, &hook, UC_HOOK_CODE, reinterpret_cast<void*>(count), this, 1, 0));
        pc = peripherals_->boot(image_);
        check(UC_ERR_OK);
    }
    Microcontroller(const Microcontroller&) = delete;
    Microcontroller& operator=(const Microcontroller&) = delete;

    void run(std::uint64_t more) override {
        peripherals_->sense();
        stop_at_ = instructions + more;
        check(uc_emu_start(core_.get(), pc | (is_arm_ ? 1 : 0), UINT32_MAX, 0, 0));
        if (std::exchange(peripherals_->wants_reset, false)) pc = peripherals_->boot(image_);
    }

private:
    struct Window {
        Peripherals* peripherals;
        std::uint32_t base;
    };

    std::unique_ptr<Peripherals> make_peripherals() {
        const std::string& name = image_.name;
        if (name == "nrf51" || is_m4_) return std::make_unique<Nrf>(*this, core_.get(), is_m4_);
        if (name == "rp2040") return std::make_unique<Rp2040>(*this, core_.get());
        if (name == "fe310") return std::make_unique<Fe310>(*this, core_.get());
        throw std::runtime_error("the chip '" + name +
                                 "' is not one of nrf51, nrf52833, rp2040, fe310");
    }

    void check(uc_err error) const {
        if (error == UC_ERR_OK && (!peripherals_ || peripherals_->fault.empty())) return;
        throw std::runtime_error((error == UC_ERR_OK ? peripherals_->fault : uc_strerror(error)) +
                                 ", after " + std::to_string(instructions) + " instructions");
    }

    void map_memory() {
        constexpr std::size_t page = 0x1000;
        const auto pages = [&](std::size_t bytes) { return (bytes + page - 1) / page * page; };
        uc_engine* core = core_.get();
        check(uc_mem_map(core, image_.flash_start, pages(image_.flash.size() + 4),
                         UC_PROT_READ | UC_PROT_EXEC));
        check(uc_mem_write(core, image_.flash_start, image_.flash.data(), image_.flash.size()));
        // Real RAM does not start as zeros.
        const std::string noise(image_.ram_bytes, '\xA5');
        check(
            uc_mem_map(core, image_.ram_start, pages(noise.size()), UC_PROT_READ | UC_PROT_WRITE));
        check(uc_mem_write(core, image_.ram_start, noise.data(), noise.size()));
    }

    void map_registers(std::uint32_t base) {
        const auto on_read = [](uc_engine*, std::uint64_t offset, unsigned, void* data) {
            const auto* window = static_cast<Window*>(data);
            return std::uint64_t{window->peripherals->read(window->base + offset)};
        };
        const auto on_write = [](uc_engine*, std::uint64_t offset, unsigned, std::uint64_t value,
                                 void* data) {
            const auto* window = static_cast<Window*>(data);
            window->peripherals->write(window->base + offset, value);
        };
        Window* window = &windows_.emplace_back(Window{peripherals_.get(), base});
        check(uc_mmio_map(core_.get(), base, Peripherals::window_bytes, on_read, window, on_write,
                          window));
    }

    static void count(uc_engine* core, std::uint64_t address, std::uint32_t /*size*/, void* data) {
        auto* self = static_cast<Microcontroller*>(data);
        // Unicorn cannot stop within an IT block, where one step may pass four instructions.
        constexpr std::uint64_t longest_step = 18;
        const bool can_stop = !self->is_m4_ || address - self->pc - 1 >= longest_step;
        self->pc = address;
        if (self->instructions >= self->stop_at_ && can_stop) {
            uc_emu_stop(core);
        } else {
            ++self->instructions;
        }
    }

    LoadedChip image_;
    bool is_arm_, is_m4_;
    std::unique_ptr<uc_engine, decltype(&uc_close)> core_{nullptr, uc_close};
    std::unique_ptr<Peripherals> peripherals_;
    std::deque<Window> windows_;
    std::uint64_t stop_at_ = 0;
};

}  // namespace satlin::sim
