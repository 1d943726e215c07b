#pragma once

#include <string>
#include <string_view>

#include "satlin/net/net.hpp"

namespace satlin {

/// Reads the equations of a .net file; docs/formats.md has the grammar. `file` is for messages.
Net read_net_text(std::string_view text, const std::string& file);

/// Text that `read_net_text` turns back into the same net.
std::string write_net_text(const Net& net);

/// A form as a .net file spells it, such as `q/4 + 3*D/2 - 1`. It is one line with no control
/// characters, but a quoted name in it may hold any other text, a comment's closer included.
std::string format_form(const Net& net, const Form& form);

/// The same for the right side of a let.
std::string format_let(const Net& net, const Let& let);

/// A name as a .net file spells it: in double quotes unless it is an identifier.
std::string format_name(std::string_view name);

}  // namespace satlin
