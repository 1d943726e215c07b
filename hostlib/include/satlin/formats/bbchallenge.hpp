#pragma once

#include <string_view>

#include "satlin/machine/machine.hpp"

namespace satlin {

/// Reads one machine such as 1RB1LB_1LA1RZ, or the older spelling with one space between rules
/// and two between states. A state outside the table halts, and `---` is 1RZ, as in published
/// scores. Symbols past 9 are letters. `#` starts a comment, and numbers after the machine, the
/// scores that lists put there, are comments too. Messages name `file`.
TuringMachine read_bbchallenge(std::string_view text, const std::string& file);

}  // namespace satlin
