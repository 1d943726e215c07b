#pragma once

#include <filesystem>

#include "support/unfinished.hpp"

namespace satlin {

/// A new, empty folder that is removed, with all that it holds, when this goes out of scope.
class ScratchDir {
public:
    ScratchDir();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    Unfinished removal_;
};

}  // namespace satlin
