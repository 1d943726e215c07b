#pragma once

#include <catch2/catch.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"

namespace satlin::testing {

/// The checkout, for tests that read examples/ or rtl/.
std::filesystem::path source_dir();

/// The corpus of public files: $SATLIN_SHARED, or `shared` beside the checkout.
std::filesystem::path shared_dir();

/// False, after telling CTest to show the test as skipped, when the corpus is absent.
bool have_shared();

}  // namespace satlin::testing
