#pragma once

#include <string_view>

namespace satlin {

/// Which of satlin's own formats a text is in: the word after "satlin" in its first statement,
/// such as "stack". It is "1" for equations, and empty for any other text.
std::string_view own_format(std::string_view text);

}  // namespace satlin
