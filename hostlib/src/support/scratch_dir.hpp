#pragma once

#include <filesystem>

namespace satlin {

/// A new, empty folder that is removed, with all that it holds, when this goes out of scope.
class ScratchDir {
public:
    ScratchDir();
    ScratchDir(const ScratchDir&) = delete;
    ScratchDir& operator=(const ScratchDir&) = delete;
    ~ScratchDir();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace satlin
