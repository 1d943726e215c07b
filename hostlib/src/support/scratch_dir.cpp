#include "support/scratch_dir.hpp"

#include <cstdlib>

#include "satlin/support/error.hpp"
#include "support/unfinished.hpp"

namespace satlin {

ScratchDir::ScratchDir() {
    std::string name = std::filesystem::temp_directory_path() / "satlin-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw LimitError("cannot make the folder {}", name);
    path_ = name;
    unfinished::remember(path_.c_str());
}

ScratchDir::~ScratchDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    unfinished::forget(path_.c_str());
}

}  // namespace satlin
