#pragma once

#include <map>
#include <string_view>

namespace satlin {

/// Text by its path in the checkout, such as "rtl/satlin_neuron.sv".
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// The source files that the library carries, so that it works from any folder.
/// `satlin_embed` in hostlib/CMakeLists.txt lists their folders.
const EmbeddedFiles& embedded_files();

}  // namespace satlin
