#include "target/mcu/settings.hpp"

#include <fmt/format.h>

#include <charconv>
#include <iterator>
#include <sstream>

#include "satlin/support/error.hpp"

namespace satlin {

void check_microcontroller(const Board& board) {
    if (board.kind != Board::Kind::microcontroller)
        throw InputError("{} is not a microcontroller", board.name);
    board.check(
        {"inputs", "outputs", "strobe"},
        {"toolchain", "flags", "sources", "flash_start", "flash_bytes", "ram_start", "ram_bytes",
         "constants", "timer_hz", "gpio", "adc", "pwm", "qemu", "qemu_machine", "chip"});
    if (board.settings.contains("constants") && board.setting("constants") != "ram")
        throw InputError("{}: 'constants' must be ram, or be left out", board.name);
    for (const auto& [role, pins] : board.pins) {
        for (const Pin& pin : pins) gpio_number(board, pin);
    }
}

std::vector<std::string> setting_words(const Board& board, const std::string& key) {
    std::istringstream text(board.settings.contains(key) ? board.setting(key) : "");
    return {std::istream_iterator<std::string>(text), {}};
}

std::uint8_t gpio_number(const Board& board, const Pin& pin) {
    std::vector<std::string> names;
    for (const std::string& entry : setting_words(board, "gpio")) {
        const std::size_t equals = entry.find('=');
        const char* end = entry.data() + entry.size();
        std::uint8_t number = 32;
        if (equals == entry.npos ||
            std::from_chars(entry.data() + equals + 1, end, number).ptr != end || number > 31) {
            throw InputError("{}: '{}' in 'gpio' is not NAME=BIT, with a bit from 0 to 31",
                             board.name, entry);
        }
        if (names.emplace_back(entry, 0, equals) == pin.name) return number;
    }
    throw InputError("{}: the pin '{}' is not one of {}", board.name, pin.name,
                     fmt::join(names, ", "));
}

}  // namespace satlin
