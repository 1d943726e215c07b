#include "support/paths.hpp"

#include <cstdlib>

namespace satlin::testing {

std::filesystem::path source_dir() {
    return SATLIN_SOURCE_DIR;
}

std::filesystem::path shared_dir() {
    const char* chosen = std::getenv("SATLIN_SHARED");
    return chosen != nullptr ? chosen : source_dir().parent_path() / "shared";
}

Tool satlin_tool() {
    return {SATLIN_COMMAND, "satlin"};
}

}  // namespace satlin::testing
