#pragma once

#include <string>
#include <string_view>

#include "satlin/net/net.hpp"

namespace satlin {

/// Reads weights JSON; docs/formats.md has the fields. `file` is for messages.
Net read_net_json(std::string_view text, const std::string& file);

/// Text that `read_net_json` turns back into the same net, with a line for each neuron.
/// Throws InputError if a name is not UTF-8, which JSON cannot hold.
std::string write_net_json(const Net& net);

}  // namespace satlin
