#include "support/testing.hpp"

#include <cstdlib>

namespace satlin::testing {

std::filesystem::path source_dir() {
    return SATLIN_SOURCE_DIR;
}

std::filesystem::path shared_dir() {
    const char* chosen = std::getenv("SATLIN_SHARED");
    return chosen != nullptr ? chosen : source_dir().parent_path() / "shared";
}

bool have_shared() {
    if (std::filesystem::is_directory(shared_dir())) return true;
    WARN("SKIPPED: no corpus at " << shared_dir());
    return false;
}

}  // namespace satlin::testing
