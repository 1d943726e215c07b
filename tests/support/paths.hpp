#pragma once

#include <filesystem>

#include "satlin/support/process.hpp"

namespace satlin::testing {

/// The checkout, for tests that read examples/ or rtl/.
std::filesystem::path source_dir();

/// The corpus of public files: $SATLIN_SHARED, or `shared` beside the checkout.
std::filesystem::path shared_dir();

/// The command that was built with this program.
Tool satlin_tool();

}  // namespace satlin::testing
