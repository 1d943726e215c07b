#pragma once

#include "frontend/text/lexer.hpp"
#include "satlin/machine/reading.hpp"

namespace satlin {

// The parts of a .stack file that only an lr, on-line or off-line machine has.

/// A name, or a number as it is written.
std::string take_label(Lexer& lexer);

/// The rest of an `alphabet` line.
std::vector<std::string> take_alphabet(Lexer& lexer);

/// A letter, `letter`, `begin`, `end` or `*`.
HeadRule take_scan(Lexer& lexer, const ReadingMachine& machine);

/// An lr-machine's rules have no such column, so nothing is taken for it.
Move take_move(Lexer& lexer, Reading reading);

/// Those two columns as they are written, each after a space.
std::string scan_text(const HeadRule& head, const ReadingMachine& machine);
std::string move_text(const HeadRule& head, Reading reading);

}  // namespace satlin
