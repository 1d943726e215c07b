#include "support/scratch_dir.hpp"

#include <unistd.h>

#include <cstdlib>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::filesystem::path new_folder() {
    std::string name = std::filesystem::temp_directory_path() / "satlin-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw LimitError("cannot make the folder {}", name);
    return name;
}

}  // namespace

ScratchDir::ScratchDir()
    : path_(new_folder()), removal_([this] {
          // After a signal, a program may write a last file while the folder is being emptied.
          std::error_code failure;
          for (int tries = 0; tries == 0 || (failure && tries < 10); ++tries)
              std::filesystem::remove_all(path_, failure);
      }) {}

}  // namespace satlin
