#pragma once

#include "satlin/board/board.hpp"

namespace satlin {

/// Throws InputError unless the board is a microcontroller whose roles and settings are all known.
void check_microcontroller(const Board& board);

/// A setting's words; none if it is absent.
std::vector<std::string> setting_words(const Board& board, const std::string& key);

/// The pin's bit in the board layer's masks. Throws InputError if `gpio` does not list it.
std::uint8_t gpio_number(const Board& board, const Pin& pin);

}  // namespace satlin
