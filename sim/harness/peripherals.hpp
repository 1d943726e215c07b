// What the models of the chips' registers have in common. Each has as much of its clocks, timer,
// UART, pins and converters as the firmware uses. None raises an interrupt.
#pragma once

#include <unicorn/unicorn.h>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "running_chip.hpp"

namespace satlin::sim {

class Peripherals {
public:
    /// The size of each window.
    static constexpr std::uint32_t window_bytes = 0x40'0000;

    Peripherals(RunningChip& chip, uc_engine* core) : chip_(chip), core_(core) {}
    virtual ~Peripherals() = default;

    /// Where the registers are.
    virtual std::vector<std::uint32_t> windows() const = 0;
    virtual std::uint32_t read(std::uint32_t address) = 0;
    virtual void write(std::uint32_t address, std::uint32_t value) = 0;
    /// Readies the core as a reset does, and returns the first instruction's address.
    virtual std::uint32_t boot(const LoadedChip& image) = 0;

    /// The levels of the pins, whose edges it latches.
    Pins sense() {
        const Pins levels = (chip_.read_pins() | pulled_up_) & ~chip_.grounded & listening_;
        rose_ |= levels & ~levels_;
        fell_ |= levels_ & ~levels;
        return levels_ = levels;
    }

    /// What the program did that the real chip would not survive.
    std::string fault;
    bool wants_reset = false;

protected:
    static Pins with(Pins pins, std::uint32_t pin, bool is_in) {
        return (pins & ~(Pins{1} << pin)) | Pins{is_in} << pin;
    }

    void drive(Pins levels) {
        timer_read_at_ = 0;
        chip_.write_pins(levels);
    }

    std::uint32_t time_in(std::uint64_t counts_a_second) {
        constexpr std::uint64_t idle_pass = 300;
        if (chip_.instructions - std::exchange(timer_read_at_, chip_.instructions) < idle_pass)
            chip_.idle_cycles += chip_.skip;
        const std::uint64_t cycles = chip_.cycles();
        return cycles / chip_.hz * counts_a_second + cycles % chip_.hz * counts_a_second / chip_.hz;
    }

    std::uint32_t convert(std::uint32_t pin, std::uint32_t levels) const {
        return std::min<std::uint32_t>(levels - 1, chip_.voltage.at(pin) * levels);
    }

    bool has_byte() const { return !chip_.incoming.empty() && chip_.cycles() >= next_in_; }
    bool can_send() const { return chip_.cycles() >= next_out_; }

    std::uint32_t take_byte() {
        if (!has_byte()) return 0;
        next_in_ = chip_.cycles() + chip_.byte_time;
        const std::uint8_t byte = chip_.incoming.front();
        chip_.incoming.pop_front();
        return byte;
    }

    void send(std::uint8_t byte) {
        chip_.outgoing.push_back(byte);
        next_out_ = chip_.cycles() + chip_.byte_time;
    }

    RunningChip& chip_;
    uc_engine* core_;
    std::unordered_map<std::uint32_t, std::uint32_t> stored_;
    Pins listening_ = 0, pulled_up_ = 0, rose_ = 0, fell_ = 0;

private:
    Pins levels_ = 0;
    std::uint64_t next_in_ = 0, next_out_ = 0, timer_read_at_ = 0;
};

}  // namespace satlin::sim
