#include "satlin/sim/fpga.hpp"

#include <algorithm>

#include "build.hpp"
#include "flash.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"

namespace satlin {
namespace {

/// Enough for the PLL's model to lock and the design to leave reset.
constexpr std::uint64_t starting_clocks = 4096 + 40;
constexpr int bits_in_byte = 10;

}  // namespace

EmulatedFpga::EmulatedFpga(Board board, const Image& image, std::chrono::microseconds ram_delay)
    : board_(std::move(board)) {
    const std::filesystem::path library = sim::build_chip(board_, image);
    chip_.reset(reinterpret_cast<decltype(&satlin_make_chip)>(
        sim::load_symbol(library, "satlin_make_chip"))());
    clock_ = port("clock");
    rx_ = port("rx");
    tx_ = port("tx");
    for (const char* role : {"reset", "buttons", "inputs", "strobe"}) {
        for (const Pin& pin : board_.pins_for(role)) {
            const Port input{chip_->port(pin.name.c_str()), pin.inverted};
            if (input.level != nullptr) input.set(false);
        }
    }
    rx_.set(true);
    if (uses("flash", 0)) {
        follow_flash_ = [flash = sim::SpiFlash(read_bytes(image.file)), select = port("flash", 0),
                         clock = port("flash", 1), to = port("flash", 2),
                         from = port("flash", 3)]() mutable {
            from.set(flash.follow(select.get(), clock.get(), to.get()));
        };
    }
    hertz_ = static_cast<double>(board_.count("clock_hz")) * chip_->pll_ratio();
    clocks_per_bit_ = hertz_ / board_.baud;
    const auto asleep =
        static_cast<std::uint64_t>(hertz_ * std::chrono::duration<double>(ram_delay).count());
    wait(asleep);
    chip_->wake_ram();
    wait(starting_clocks - std::min(asleep, starting_clocks));
    if (!follow_flash_) return;
    // The loader pauses for less than this after it has woken the flash.
    constexpr std::uint64_t pause = 4096;
    for (std::uint64_t waited = 0; waited == 0 || (get("flash", 0) && waited < 1024 * pause);
         waited += pause)
        wait(pause);
}

EmulatedFpga::~EmulatedFpga() = default;

EmulatedFpga::Port EmulatedFpga::port(const std::string& role, std::size_t index) const {
    if (!uses(role, index)) throw InputError("the design does not use pin {} of '{}'", index, role);
    const Pin& pin = board_.pins_for(role)[index];
    return {chip_->port(pin.name.c_str()), pin.inverted};
}

bool EmulatedFpga::uses(const std::string& role, std::size_t index) const {
    const std::vector<Pin>& pins = board_.pins_for(role);
    return index < pins.size() && chip_->port(pins[index].name.c_str()) != nullptr;
}

void EmulatedFpga::set(const std::string& role, std::size_t index, bool level) {
    port(role, index).set(level);
}

bool EmulatedFpga::get(const std::string& role, std::size_t index) const {
    return port(role, index).get();
}

void EmulatedFpga::cycle() {
    chip_->cycle(*clock_.level);
    if (follow_flash_) follow_flash_();
    if (!until_next_bit_) {
        if (!tx_.get()) until_next_bit_ = clocks_per_bit_ / 2;
        return;
    }
    if (--*until_next_bit_ > 0) return;
    heard_ |= (tx_.get() ? 1U : 0U) << bits_heard_;
    *until_next_bit_ += clocks_per_bit_;
    if (++bits_heard_ < bits_in_byte) return;
    // A byte with no stop bit is lost.
    if (tx_.get()) received_.push_back(heard_ >> 1 & 0xFF);
    bits_heard_ = 0;
    heard_ = 0;
    until_next_bit_.reset();
}

void EmulatedFpga::wait(std::uint64_t clocks) {
    for (; clocks > 0; --clocks) cycle();
}

void EmulatedFpga::send(std::span<const std::uint8_t> bytes) {
    double owed = 0;
    for (const std::uint8_t byte : bytes) {
        const unsigned bits = 1U << (bits_in_byte - 1) | byte << 1;
        for (int i = 0; i < bits_in_byte; ++i) {
            rx_.set((bits >> i & 1) != 0);
            for (owed += clocks_per_bit_; owed > 0; --owed) cycle();
        }
    }
}

std::optional<std::uint8_t> EmulatedFpga::receive(std::chrono::milliseconds patience) {
    constexpr double share = 0.01;
    const double seconds = share * std::chrono::duration<double>(patience).count();
    double clocks = seconds * hertz_ + 2 * bits_in_byte * clocks_per_bit_;
    for (; clocks > 0 && received_.empty(); --clocks) cycle();
    if (received_.empty()) return {};
    const std::uint8_t byte = received_.front();
    received_.pop_front();
    return byte;
}

}  // namespace satlin
