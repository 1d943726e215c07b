#pragma once

#include "support/scratch_dir.hpp"

namespace satlin::testing {

using satlin::ScratchDir;

}  // namespace satlin::testing
