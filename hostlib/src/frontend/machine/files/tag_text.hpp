#pragma once

#include <string_view>

#include "frontend/machine/tag_system.hpp"

namespace satlin {

/// Reads productions such as `a -> baH`, and the word as `input: baab`, which `input_text`
/// replaces. A letter is one character, and H halts. `#` starts a comment. Messages name `file`.
TagSystem read_tag_system(std::string_view text, const std::string& file,
                          const std::optional<std::string>& input_text = std::nullopt);

/// Loads a .tag file, or productions given in place of a file's name. Nothing for anything else.
std::optional<TagSystem> load_tag_system(const std::string& argument,
                                         const std::optional<std::string>& input_text);

}  // namespace satlin
