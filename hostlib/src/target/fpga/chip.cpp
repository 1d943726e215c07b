#include "target/fpga/chip.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// The link asks for each bit of a reply a bit's time ahead, and the answer takes eight clocks.
constexpr unsigned least_clocks_per_bit = 12;
constexpr double baud_tolerance = 0.015;

const std::map<std::string, fpga::Resources> devices{
    {"hx1k", {1280, 16}}, {"hx4k", {7680, 32}}, {"hx8k", {7680, 32}},       {"lp1k", {1280, 16}},
    {"lp4k", {7680, 32}}, {"lp8k", {7680, 32}}, {"up5k", {5280, 30, 8, 4}},
};

/// The ranges are those of Lattice's PLL in simple feedback.
std::vector<FpgaClock> pll_settings(double reference) {
    std::vector<FpgaClock> settings;
    for (unsigned divr = 0; divr < 16; ++divr) {
        const double compared = reference / (divr + 1);
        if (compared < 10e6 || compared > 133e6) continue;
        const unsigned filter = std::ranges::count_if(std::array{0., 17e6, 26e6, 44e6, 66e6, 101e6},
                                                      [&](double at) { return compared >= at; });
        for (unsigned divf = 0; divf < 128; ++divf) {
            const double oscillator = compared * (divf + 1);
            if (oscillator < 533e6 || oscillator > 1066e6) continue;
            for (unsigned divq = 1; divq <= 6; ++divq) {
                const double hertz = oscillator / (1 << divq);
                if (hertz >= 16e6) settings.push_back({hertz, 0, false, divr, divf, divq, filter});
            }
        }
    }
    return settings;
}

}  // namespace

std::optional<FpgaClock> fastest_clock(double reference_hertz, unsigned baud, double most_hertz) {
    std::vector<FpgaClock> clocks = pll_settings(reference_hertz);
    if (clocks.empty()) return {};
    FpgaClock& direct = clocks.emplace_back(FpgaClock(clocks.front()));
    direct.hertz = reference_hertz;
    direct.bypass = true;

    std::optional<FpgaClock> best;
    for (FpgaClock& clock : clocks) {
        clock.clocks_per_bit = std::lround(clock.hertz / baud);
        if (clock.hertz > std::min(most_hertz, fpga::top_hertz)) continue;
        if (clock.clocks_per_bit < least_clocks_per_bit) continue;
        if (std::abs(clock.hertz / clock.clocks_per_bit / baud - 1) > baud_tolerance) continue;
        if (!best || clock.hertz > best->hertz) best = clock;
    }
    return best;
}

fpga::Chip::Chip(const Board& board)
    : device(board.setting("device")),
      package(board.setting("package")),
      reference_hertz(board.count("clock_hz")),
      pll_on_pad(board.setting("pll") == "pad"),
      baud(board.baud) {
    board.check(
        {"clock", "rx", "tx", "reset", "leds", "buttons", "inputs", "strobe", "outputs", "flash"},
        {"device", "package", "clock_hz", "pll"});
    if (const std::size_t count = board.pins_for("buttons").size(); count == 1 || count > 3)
        throw InputError("{}: 'buttons' must have two or three pins, or none", board.name);
    if (!devices.contains(device)) {
        std::vector<std::string> known;
        known.reserve(devices.size());
        for (const auto& entry : devices) known.push_back(entry.first);
        throw InputError("{}: the device '{}' is not one of {}", board.name, device,
                         fmt::join(known, ", "));
    }
    has = devices.at(device);
    if (board.pins_for("flash").empty()) {
        has.spram_blocks = 0;
    } else if (board.pins_for("flash").size() != 4) {
        throw InputError("{}: 'flash' needs four pins: select, clock, data to it and data from it",
                         board.name);
    }
    if (!pll_on_pad && board.setting("pll") != "core") {
        throw InputError("{}: 'pll' is '{}', and must be pad or core", board.name,
                         board.setting("pll"));
    }
    if (!fastest_clock(reference_hertz, baud, top_hertz)) {
        throw InputError("{}: the PLL cannot make a clock for {} baud from {} Hz", board.name, baud,
                         reference_hertz);
    }
    for (const std::string role : {"clock", "rx", "tx", "reset", "strobe"}) {
        const std::size_t count = board.pins_for(role).size();
        if (count == 1 || (count == 0 && (role == "reset" || role == "strobe"))) continue;
        throw InputError("{}: '{}' must be one pin, and is {}", board.name, role, count);
    }
    if (board.pins_for("clock")[0].inverted) {
        throw InputError("{}: the clock cannot be inverted", board.name);
    }
}

Bits fpga::Chip::period_bits() const {
    return std::bit_width(static_cast<std::uint64_t>(top_hertz / baud));
}

}  // namespace satlin
