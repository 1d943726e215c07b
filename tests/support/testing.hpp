#pragma once

#include <catch2/catch.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"
#include "support/paths.hpp"

namespace satlin::testing {

/// False, after telling CTest to show the test as skipped, when the corpus is absent.
bool have_shared();

}  // namespace satlin::testing
