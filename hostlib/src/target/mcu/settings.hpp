#pragma once

#include <optional>

#include "backend/c/c.hpp"
#include "satlin/board/board.hpp"

namespace satlin {

/// Throws InputError unless the board is a microcontroller whose roles and settings are all known.
void check_microcontroller(const Board& board);

/// The core that the board's C is tuned for.
Cpu cpu_of(const Board& board);

/// A setting's words; none if it is absent.
std::vector<std::string> setting_words(const Board& board, const std::string& key);

/// The pin's bit in the board layer's masks. Throws InputError if `gpio` does not list it.
std::uint8_t gpio_number(const Board& board, const Pin& pin);

/// The chip's own number for the pin that has this bit.
std::uint8_t chip_pin(const Board& board, std::uint8_t bit);

/// A button that grounds its pin while it is pressed.
struct Button {
    std::string name;
    std::uint8_t pin = 0;
};

/// Lit while its anode is high and its cathode low. An end with no pin is on the supply or ground.
struct Light {
    std::string name;
    std::optional<std::uint8_t> anode, cathode;
};

std::vector<Button> buttons_of(const Board& board);
/// In rows, from the top left.
std::vector<std::vector<Light>> lights_of(const Board& board);

}  // namespace satlin
