#pragma once

#include <string>
#include <string_view>

#include "satlin/machine/reading.hpp"

namespace satlin {

/// A .stack file that reads back as the same machine, provided that only a recogniser has
/// accepting states. Throws InputError unless the states' names are distinct.
std::string write_stack_text(const StackMachine& machine);
/// The same for `read_reading_text`.
std::string write_reading_text(const ReadingMachine& machine);

}  // namespace satlin
