#include "support/scratch_dir.hpp"

#include <cstdlib>

#include "satlin/support/error.hpp"

namespace satlin::testing {

ScratchDir::ScratchDir() {
    std::string name = std::filesystem::temp_directory_path() / "satlin-test-XXXXXX";
    if (!mkdtemp(name.data())) throw Error("cannot make {}", name);
    path_ = name;
}

ScratchDir::~ScratchDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace satlin::testing
