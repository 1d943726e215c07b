#include "target/mcu/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "frontend/text/text.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// A word of the form NAME=FIRST, or with `separator` and a second number after that.
struct PinEntry {
    std::string name;
    std::optional<std::uint8_t> first, second;
};

std::optional<PinEntry> read_pin_entry(const std::string& text, char separator) {
    std::smatch parts;
    static const std::regex form(R"((?:(\w+)=)?(\d\d?)?(?:([:/])(\d\d?)?)?)");
    if (!std::regex_match(text, parts, form) || (parts[3].matched && parts[3] != separator))
        return std::nullopt;
    PinEntry entry{parts[1]};
    if (parts[2].matched) entry.first = std::stoi(parts[2]);
    if (parts[4].matched) entry.second = std::stoi(parts[4]);
    return entry.first > 63 || entry.second > 63 ? std::nullopt : std::optional(entry);
}

std::vector<PinEntry> named_pins(const Board& board, const std::string& key) {
    std::vector<PinEntry> entries;
    for (const std::string& word : setting_words(board, key)) {
        const std::optional<PinEntry> entry = read_pin_entry(word, ':');
        if (!entry || entry->name.empty() || entry->first.value_or(32) > 31) {
            throw InputError("{}: '{}' in '{}' is not NAME=BIT, with a bit from 0 to 31",
                             board.name, word, key);
        }
        const auto clashes = [&](const PinEntry& other) {
            return other.name == entry->name || other.first == entry->first;
        };
        if (std::ranges::any_of(entries, clashes))
            throw InputError("{}: '{}' in '{}' repeats a name or a bit", board.name, word, key);
        entries.push_back(*entry);
    }
    return entries;
}

}  // namespace

void check_microcontroller(const Board& board) {
    if (board.kind != Board::Kind::microcontroller)
        throw InputError("{} is not a microcontroller", board.name);
    board.check({"inputs", "outputs", "strobe"},
                {"toolchain", "flags", "sources", "flash_start", "flash_bytes", "ram_start",
                 "ram_bytes", "constants", "timer_hz", "gpio", "adc", "pwm", "qemu", "qemu_machine",
                 "chip", "cpu", "uf2_family", "buttons", "lights"});
    if (board.settings.contains("constants") && board.setting("constants") != "ram")
        throw InputError("{}: 'constants' must be ram, or be left out", board.name);
    for (const auto& [role, pins] : board.pins) {
        for (const Pin& pin : pins) gpio_number(board, pin);
    }
    for (const char* converter : {"adc", "pwm"}) {
        for (const std::string& name : setting_words(board, converter)) gpio_number(board, {name});
    }
    for (const char* key : {"flash_start", "flash_bytes", "ram_start", "ram_bytes", "uf2_family"}) {
        if (board.settings.contains(key) && board.count(key) > UINT32_MAX)
            throw InputError("{}: '{}' has more than 32 bits", board.name, key);
    }
    if (const std::size_t count = buttons_of(board).size(); count != 0 && count != 2)
        throw InputError("{}: 'buttons' must name two, or be left out", board.name);
    lights_of(board);
}

Cpu cpu_of(const Board& board) {
    if (!board.settings.contains("cpu")) return Cpu::generic;
    return with_position([&] { return Position{board.name}; },
                         [&] { return cpu_named(board.setting("cpu")); });
}

std::vector<std::string> setting_words(const Board& board, const std::string& key) {
    if (!board.settings.contains(key)) return {};
    const std::vector<std::string_view> words = split_words(board.setting(key));
    return {words.begin(), words.end()};
}

std::uint8_t gpio_number(const Board& board, const Pin& pin) {
    std::vector<std::string> names;
    for (const PinEntry& entry : named_pins(board, "gpio")) {
        if (names.emplace_back(entry.name) == pin.name) return *entry.first;
    }
    throw InputError("{}: the pin '{}' is not one of {}", board.name, pin.name,
                     fmt::join(names, ", "));
}

std::uint8_t chip_pin(const Board& board, std::uint8_t bit) {
    for (const PinEntry& entry : named_pins(board, "gpio")) {
        if (entry.first == bit) return entry.second.value_or(bit);
    }
    return bit;
}

std::vector<Button> buttons_of(const Board& board) {
    std::vector<Button> buttons;
    for (const PinEntry& entry : named_pins(board, "buttons"))
        buttons.push_back({entry.name, entry.second.value_or(*entry.first)});
    return buttons;
}

std::vector<std::vector<Light>> lights_of(const Board& board) {
    std::vector<std::vector<Light>> rows;
    for (const std::string& word : setting_words(board, "lights")) {
        std::istringstream items(word);
        std::vector<Light>& row = rows.emplace_back();
        for (std::string item; std::getline(items, item, ',');) {
            const std::optional<PinEntry> entry = read_pin_entry(item, '/');
            if (!entry || (!entry->first && !entry->second)) {
                throw InputError("{}: '{}' in 'lights' is not ANODE/CATHODE, with pins up to 63",
                                 board.name, item);
            }
            row.push_back({entry->name, entry->first, entry->second});
        }
    }
    return rows;
}

}  // namespace satlin
