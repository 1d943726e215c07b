#pragma once

#include <string>
#include <string_view>

#include "satlin/machine/reading.hpp"

namespace satlin {

/// Reads a .stack file; docs/machine-files.md has the grammar. `file` is for messages.
/// `load_source` also gives the file's input.
StackMachine read_stack_text(std::string_view text, const std::string& file);

/// Text that `read_stack_text` turns back into the same machine, provided that only a recogniser
/// has accepting states. Throws InputError unless the states' names are distinct.
std::string write_stack_text(const StackMachine& machine);
/// The same for `read_reading_text`.
std::string write_reading_text(const ReadingMachine& machine);

}  // namespace satlin
