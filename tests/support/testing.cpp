#include "support/testing.hpp"

namespace satlin::testing {

bool have_shared() {
    if (std::filesystem::is_directory(shared_dir())) return true;
    WARN("SKIPPED: no corpus at " << shared_dir());
    return false;
}

}  // namespace satlin::testing
